<script lang="ts">
  import Card from "../../components/Card.svelte";
  import RemoveButton from "../../components/RemoveButton.svelte";
  import Setting from "../../components/Setting.svelte";
  import { measured, percentage } from "../../i18n/format";
  import { budgetMeasure, budgetName } from "../../i18n/names";
  import { t } from "../../i18n/text.svelte";
  import type { AppSetup } from "../../ipc/types";
  import { app } from "../../state/app.svelte";
  import BudgetDialog from "./BudgetDialog.svelte";

  const { setup }: { setup: AppSetup } = $props();
  let isAdding = $state(false);
</script>

<Card title={t("budget.title")} note={t("budget.note")}>
  {#snippet actions()}
    <button class="button" onclick={() => (isAdding = true)}>{t("budget.add")}</button>
  {/snippet}
  {#each setup.settings.budgets as budget, index (index)}
    <Setting
      label={budgetName(budget)}
      note="{t('budget.alerts')}: {(budget.alert_at ?? []).map(percentage).join(', ')}"
    >
      {measured(String(budget.tokens ?? budget.amount), budgetMeasure(budget), "full")}
      {budget.tokens ? t("figure.tokens") : ""}
      {#if budget.name}<span class="badge">{t(`budget.${budget.period}`)}</span>{/if}
      <RemoveButton
        name={budgetName(budget)}
        onclick={() => app.edit({ action: "remove", key: "budgets", index })}
      />
    </Setting>
  {/each}
</Card>

{#if isAdding}<BudgetDialog {setup} onclose={() => (isAdding = false)} />{/if}
