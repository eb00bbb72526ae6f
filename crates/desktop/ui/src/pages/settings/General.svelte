<script lang="ts">
  import Card from "../../components/Card.svelte";
  import Segmented from "../../components/Segmented.svelte";
  import Select from "../../components/Select.svelte";
  import Setting from "../../components/Setting.svelte";
  import { count } from "../../i18n/format";
  import { t } from "../../i18n/text.svelte";
  import type { AppSetup } from "../../ipc/types";
  import { app } from "../../state/app.svelte";
  import Calendar from "./Calendar.svelte";

  const { setup }: { setup: AppSetup } = $props();
  const { settings } = $derived(setup);

  const system = $derived<[null, string]>([null, t("settings.system")]);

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
  <Calendar {setup} />
  <Setting label={t("settings.month_start")}>
    <Select
      label={t("settings.month_start")}
      options={Array.from({ length: 31 }, (_, index) => [index + 1, count(index + 1)])}
      value={settings.month_start_day ?? 1}
      onchange={(day) => app.set("month_start_day", day)}
    />
  </Setting>
</Card>
