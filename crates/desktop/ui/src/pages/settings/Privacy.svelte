<script lang="ts">
  import ActionButton from "../../components/ActionButton.svelte";
  import Card from "../../components/Card.svelte";
  import Facts from "../../components/Facts.svelte";
  import FormDialog from "../../components/FormDialog.svelte";
  import Setting from "../../components/Setting.svelte";
  import Switch from "../../components/Switch.svelte";
  import { count } from "../../i18n/format";
  import { t } from "../../i18n/text.svelte";
  import { ask } from "../../ipc/client";
  import type { AppSetup, ProjectsPreview } from "../../ipc/types";
  import { app } from "../../state/app.svelte";

  const { setup }: { setup: AppSetup } = $props();
  let preview = $state.raw<ProjectsPreview>();
</script>

<Card title={t("privacy.title")}>
  <Setting label={t("privacy.collect")} note={t("privacy.collect_note")}>
    <Switch
      label={t("privacy.collect")}
      isOn={setup.settings.privacy.projects}
      onchange={(isOn) => app.set("privacy.projects", isOn)}
    />
  </Setting>
  <Setting label={t("privacy.collected")} note={t("privacy.forget_note")}>
    <ActionButton
      label={t("privacy.forget")}
      action={async () => (preview = await ask("preview_forget_projects", null))}
    />
  </Setting>
</Card>

{#if preview}
  <FormDialog
    title={t("privacy.collected")}
    action={t("retention.delete")}
    isDestructive
    submit={() => ask("forget_projects", null)}
    onclose={() => (preview = undefined)}
  >
    <Facts
      facts={[
        ["privacy.projects", count(preview.projects)],
        ["privacy.branches", count(preview.branches)],
      ]}
    />
    {#if preview.backups !== 0}<p>{t("retention.backups", { count: count(preview.backups) })}</p>{/if}
    <p class="muted">{t("privacy.forget_note")}</p>
  </FormDialog>
{/if}
