<script lang="ts">
  import FormDialog from "../../components/FormDialog.svelte";
  import Segmented from "../../components/Segmented.svelte";
  import Select from "../../components/Select.svelte";
  import Setting from "../../components/Setting.svelte";
  import { t } from "../../i18n/text.svelte";
  import { ask } from "../../ipc/client";
  import type { AppSetup, BudgetPeriod } from "../../ipc/types";

  const { setup, onclose }: { setup: AppSetup; onclose: () => void } = $props();

  let [name, limit, currency, project] = $state(["", "", "USD", ""]);
  let period = $state<BudgetPeriod>("month");
  let unit = $state<"cost" | "tokens">("cost");
  let agent = $state<string | null>(null);

  function submit() {
    // The limit stays text, for the library to read exactly.
    const amount = unit === "cost" ? { amount: limit, currency } : { tokens: limit };
    const value = { name: name.trim() || null, period, ...amount, agent, project: project.trim() || null };
    return ask("change_settings", [{ action: "append", key: "budgets", value }]);
  }
</script>

<FormDialog title={t("budget.add")} action={t("action.save")} {submit} {onclose}>
  <Setting label={t("budget.period")}>
    <Segmented
      label={t("budget.period")}
      options={(["day", "week", "month"] as const).map((period) => [period, t(`budget.${period}`)])}
      value={period}
      onchange={(value) => (period = value)}
    />
  </Setting>
  <Setting label={t("budget.limit")}>
    <Segmented
      label={t("chart.measure")}
      options={(["cost", "tokens"] as const).map((unit) => [unit, t(`figure.${unit}`)])}
      value={unit}
      onchange={(value) => (unit = value)}
    />
    <input
      required
      size="12"
      aria-label={t("budget.limit")}
      placeholder={unit === "cost" ? "200.00" : "50000000"}
      bind:value={limit}
    />
    {#if unit === "cost"}<input
        required
        size="4"
        aria-label={t("budget.currency")}
        bind:value={currency}
      />{/if}
  </Setting>
  <Setting label={t("dimension.agent")}>
    <Select
      label={t("dimension.agent")}
      options={[[null, t("field.all")], ...setup.agents.map(({ id, name }): [string, string] => [id, name])]}
      value={agent}
      onchange={(id) => (agent = id)}
    />
  </Setting>
  <Setting label={t("dimension.project")}>
    <input aria-label={t("dimension.project")} placeholder={t("field.all")} bind:value={project} />
  </Setting>
  <Setting label={t("field.name")}><input aria-label={t("field.name")} bind:value={name} /></Setting>
</FormDialog>
