<script lang="ts">
  import Card from "../../components/Card.svelte";
  import Segmented from "../../components/Segmented.svelte";
  import Select from "../../components/Select.svelte";
  import Setting from "../../components/Setting.svelte";
  import { count, dayPart } from "../../i18n/format";
  import { t } from "../../i18n/text.svelte";
  import { ask } from "../../ipc/client";
  import type { AppSetup } from "../../ipc/types";
  import { Answer } from "../../state/answer.svelte";
  import { app } from "../../state/app.svelte";

  const { setup }: { setup: AppSetup } = $props();
  const { settings } = $derived(setup);

  const zones = new Answer("zones", () => null);
  const system = $derived<[null, string]>([null, t("settings.system")]);
  /** In this order they are the first days of 2024. */
  const weekdays = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

  function setZone(value: string | null) {
    void app.change(async () => {
      await ask("change_settings", [{ action: "set", key: "timezone", value }]);
      const apart = (await ask("regrouping", null)).apart_from_days.length;
      return apart > 0 && t("retention.regrouped", { count: count(apart) });
    });
  }

  /** Each language names itself, so that anyone can find their own. */
  function languageName(tag: string): string {
    const name = new Intl.DisplayNames(tag, { type: "language" }).of(tag) ?? tag;
    return name.charAt(0).toUpperCase() + name.slice(1);
  }
</script>

<Card title={t("settings.general")}>
  <Setting
    label={t("settings.language")}
    note={setup.language === "en" ? undefined : t("settings.language_note")}
  >
    <Select
      label={t("settings.language")}
      options={[system, ...setup.languages.map((tag): [string, string] => [tag, languageName(tag)])]}
      value={settings.desktop.language === null ? null : setup.language}
      onchange={(tag) => app.set("desktop.language", tag)}
    />
  </Setting>
  <Setting label={t("settings.theme")}>
    <Segmented
      label={t("settings.theme")}
      options={[system, ["light", t("settings.light")], ["dark", t("settings.dark")]]}
      value={settings.desktop.theme}
      onchange={(theme) => app.set("desktop.theme", theme)}
    />
  </Setting>
  <Setting label={t("settings.zone")}>
    <Select
      label={t("settings.zone")}
      options={[system, ...(zones.value ?? [setup.timezone]).map((zone): [string, string] => [zone, zone])]}
      value={settings.timezone}
      onchange={setZone}
    />
  </Setting>
  <Setting label={t("settings.week_start")}>
    <Select
      label={t("settings.week_start")}
      options={weekdays.map((name, index) => [name, dayPart(`2024-01-0${index + 1}`, { weekday: "long" })])}
      value={settings.week_start}
      onchange={(name) => app.set("week_start", name)}
    />
  </Setting>
  <Setting label={t("settings.month_start")}>
    <Select
      label={t("settings.month_start")}
      options={Array.from({ length: 31 }, (_, index) => [index + 1, count(index + 1)])}
      value={settings.month_start_day ?? 1}
      onchange={(day) => app.set("month_start_day", day)}
    />
  </Setting>
</Card>
