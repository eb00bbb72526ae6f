<!-- @component The zone and week start. A choice that leaves sums outside every day or week is confirmed first. -->
<script lang="ts">
  import FormDialog from "../../components/FormDialog.svelte";
  import Select from "../../components/Select.svelte";
  import Setting from "../../components/Setting.svelte";
  import { count, dayPart, dayRange } from "../../i18n/format";
  import { t } from "../../i18n/text.svelte";
  import { ask } from "../../ipc/client";
  import type { AppSetup, CalendarChoice, Loss, Regrouping } from "../../ipc/types";
  import { Answer } from "../../state/answer.svelte";
  import { app } from "../../state/app.svelte";

  const { setup }: { setup: AppSetup } = $props();

  const zones = new Answer("zones", () => null);
  /** In this order they are the first days of 2024. */
  const weekdays = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
  /** What has been chosen and not yet saved. */
  let chosen = $state.raw<Partial<CalendarChoice>>({});
  let preview = $state.raw<Regrouping>();
  const shown = $derived({
    timezone: setup.settings.timezone,
    week_start: setup.settings.week_start,
    ...chosen,
  });

  function save(choice: Partial<CalendarChoice>) {
    const changes = Object.entries(choice).map(([key, value]) => ({ action: "set" as const, key, value }));
    return ask("change_settings", changes);
  }

  async function choose(choice: Partial<CalendarChoice>) {
    const asked = (chosen = { ...chosen, ...choice });
    await app.change(async () => {
      const regrouping = await ask("preview_regrouping", shown);
      if (chosen !== asked) return;
      if (apart(regrouping).length > 0) preview = regrouping;
      else await save(asked);
    });
    if (chosen === asked && !preview) chosen = {};
  }

  /** A week start changes no day, and in another zone a sum may also leave its week. */
  function apart({ apart_from_days, apart_from_weeks }: Regrouping) {
    const lists = [
      ["regroup.days", "timezone" in chosen ? apart_from_days : []],
      ["regroup.weeks", apart_from_weeks],
    ] as const;
    return lists.filter(([, stretches]) => stretches.length > 0);
  }

  const days = ({ first_day, last_day }: Loss) => first_day && last_day && dayRange(first_day, last_day);
</script>

<Setting label={t("settings.zone")}>
  <Select
    label={t("settings.zone")}
    options={[
      [null, t("settings.system")],
      ...(zones.value ?? [setup.timezone]).map((zone): [string, string] => [zone, zone]),
    ]}
    value={shown.timezone}
    onchange={(timezone) => choose({ timezone })}
  />
</Setting>
<Setting label={t("settings.week_start")}>
  <Select
    label={t("settings.week_start")}
    options={weekdays.map((name, index) => [name, dayPart(`2024-01-0${index + 1}`, { weekday: "long" })])}
    value={shown.week_start}
    onchange={(week_start) => choose({ week_start })}
  />
</Setting>

{#if preview}
  <FormDialog
    title="{t('regroup.title')} · {preview.timezone}"
    action={t("action.save")}
    submit={() => save(chosen)}
    onclose={() => ([preview, chosen] = [undefined, {}])}
  >
    <p>{t("regroup.exact", { count: count(preview.exact.calls) })}</p>
    {#each apart(preview) as [key, stretches] (key)}
      <h3>{t(key)}</h3>
      <dl class="facts">
        {#each stretches as stretch, index (index)}
          <dt>{days(stretch)}</dt>
          <dd>{count(stretch.known_tokens)} {t("figure.tokens")}</dd>
        {/each}
      </dl>
    {/each}
    <p class="muted">{t("regroup.note")}</p>
  </FormDialog>
{/if}
