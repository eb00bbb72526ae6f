<script lang="ts">
  import Card from "../../components/Card.svelte";
  import Meter from "../../components/Meter.svelte";
  import Quantity from "../../components/Quantity.svelte";
  import { measured, percentage } from "../../i18n/format";
  import { budgetMeasure, budgetName } from "../../i18n/names";
  import { t } from "../../i18n/text.svelte";
  import type { BudgetStatus } from "../../ipc/types";
  import { app } from "../../state/app.svelte";

  const { budgets }: { budgets: BudgetStatus[] } = $props();
</script>

<Card title={t("budget.title")}>
  {#each budgets as status, index (index)}
    {const [name, measure] = $derived([budgetName(status.budget), budgetMeasure(status.budget)])}
    <div class="stack tight">
      <p class="row spread">
        <span class="clip">{name}</span>
        <span>
          <b>
            <Quantity
              quantity={{ exact: status.used, is_partial: status.doubts.length > 0 }}
              {measure}
              length="short"
            />
          </b>
          <span class="muted small">
            / {measured(status.limit, measure, "short")}
            {measure.unit === "tokens" ? t("figure.tokens") : ""}
          </span>
        </span>
      </p>
      {#if status.used_percent !== null}
        {const color = $derived(
          status.state === "over" ? "--bad" : status.reached.length > 0 ? "--series-2" : "--series-1",
        )}
        <Meter label={name} value={status.used_percent} max={100} {color} />
      {/if}
      <p class="row spread muted small">
        <span>
          {#if status.used_percent !== null}{percentage(status.used_percent)}{/if}
          {#if status.state !== "within"}
            <span class="badge {status.state === 'over' ? 'bad' : 'warn'}">
              {t(`budget.${status.state}`)}
            </span>
          {/if}
        </span>
        {#if status.forecast}<span>
            {t("budget.forecast", { amount: measured(status.forecast, measure, "short") })}
          </span>{/if}
      </p>
    </div>
  {:else}
    <p class="muted">{t("budget.none")}</p>
    <p><button class="link" onclick={() => (app.page = "settings")}>{t("budget.add")}</button></p>
  {/each}
</Card>

<style>
  b {
    font-weight: 600;
  }
</style>
