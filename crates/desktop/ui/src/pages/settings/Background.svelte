<script lang="ts">
  import Card from "../../components/Card.svelte";
  import Schedule from "../../components/Schedule.svelte";
  import Setting from "../../components/Setting.svelte";
  import Switch from "../../components/Switch.svelte";
  import { dateTime } from "../../i18n/format";
  import { t } from "../../i18n/text.svelte";
  import { ask } from "../../ipc/client";
  import type { AppSetup } from "../../ipc/types";
  import { Answer } from "../../state/answer.svelte";
  import { app } from "../../state/app.svelte";

  const { setup }: { setup: AppSetup } = $props();
  const { schedule, desktop } = $derived(setup.settings);

  const task = new Answer("task", () => null);
  const note = $derived.by(() => {
    const next = task.value?.next_run;
    const problem = task.error ?? task.value?.problem;
    return problem ?? (next ? `${t("sources.next_run")}: ${dateTime(next)}` : t("schedule.task_note"));
  });
</script>

<Card title={t("schedule.title")}>
  <Schedule
    key="schedule"
    enabled={schedule.enabled}
    watch={schedule.watch}
    every={schedule.every}
    at={schedule.at}
  />
  <Setting label={t("schedule.task")} {note}>
    <Switch
      label={t("schedule.task")}
      isOn={task.value?.state === "active"}
      disabled={!task.value}
      onchange={(isOn) => app.change(() => ask(isOn ? "install_task" : "remove_task", null))}
    />
  </Setting>
  <Setting label={t("tray.setting")} note={t("tray.note")}>
    <Switch
      label={t("tray.setting")}
      isOn={desktop.tray}
      onchange={(isOn) => app.set("desktop.tray", isOn)}
    />
  </Setting>
</Card>
