<!-- @component The schedule under one table of the settings: everyone's, or one agent's. -->
<script lang="ts">
  import { t } from "../i18n/text.svelte";
  import { app } from "../state/app.svelte";
  import Setting from "./Setting.svelte";
  import Switch from "./Switch.svelte";
  import TextField from "./TextField.svelte";

  interface Props {
    key: string;
    enabled: boolean;
    watch: boolean;
    every: string | null;
    at: string[];
  }
  const { key, enabled, watch, every, at }: Props = $props();
</script>

<Setting label={t("schedule.enabled")}>
  <Switch label={t("schedule.enabled")} isOn={enabled} onchange={(isOn) => app.set(`${key}.enabled`, isOn)} />
</Setting>
{#if enabled}
  <Setting label={t("schedule.watch")}>
    <Switch label={t("schedule.watch")} isOn={watch} onchange={(isOn) => app.set(`${key}.watch`, isOn)} />
  </Setting>
  <Setting label={t("schedule.times")} note={t("schedule.times_note")}>
    <TextField label={t("schedule.every")} value={every} onchange={(text) => app.set(`${key}.every`, text)} />
    <TextField
      label={t("schedule.at")}
      value={at.join(", ")}
      onchange={(text) => app.set(`${key}.at`, text?.split(/[,，、;]/).filter((time) => time.trim()) ?? null)}
    />
  </Setting>
{/if}
