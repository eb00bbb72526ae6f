<script lang="ts">
  import Costs from "../../components/Costs.svelte";
  import Count from "../../components/Count.svelte";
  import Quantity from "../../components/Quantity.svelte";
  import Tokens from "../../components/Tokens.svelte";
  import { change } from "../../i18n/format";
  import { t } from "../../i18n/text.svelte";
  import type { Comparison, Measure } from "../../ipc/types";
  import { explore } from "../../state/explore.svelte";

  const { comparison, measure }: { comparison: Comparison; measure: Measure } = $props();
  const { since, until, figures } = $derived(comparison);
  const period = $derived(comparison.period === "hour" ? "day" : comparison.period);
</script>

<button onclick={() => explore.open({ range: [since, until], rows: period === "day" ? "session" : "day" })}>
  <span class="main">
    <span class="muted">{t(`overview.this_${period}`)}</span>
    <span class="figure"><Quantity quantity={comparison.current} {measure} length="short" /></span>
  </span>
  <span class="others small">
    {#if measure.unit !== "cost"}<span><Costs {figures} /> <i>{t("figure.cost")}</i></span>{/if}
    {#if measure.unit !== "tokens"}<span>
        <Tokens {figures} length="short" /> <i>{t("figure.tokens")}</i>
      </span>{/if}
    {#if measure.unit !== "calls"}<span><Count value={figures.calls} /> <i>{t("figure.calls")}</i></span>{/if}
  </span>
  <span class="before row small muted">
    {#if comparison.change !== null}<span class={["badge", { accent: comparison.change > 0 }]}>
        {change(comparison.change)}
      </span>{/if}
    <span>
      {t(`overview.last_${period}`)}
      <Quantity quantity={comparison.previous} {measure} length="short" />
    </span>
  </span>
</button>

<style>
  button {
    display: flex;
    flex: 1 1 220px;
    min-width: 0;
    flex-wrap: wrap;
    align-items: end;
    align-content: space-between;
    justify-content: space-between;
    gap: 6px 12px;
    padding: 14px 18px;
    border: 1px solid var(--line);
    border-radius: 14px;
    background: var(--card);
  }
  button:hover {
    border-color: var(--line-strong);
  }
  .main,
  .others {
    display: grid;
  }
  .figure {
    font-size: 2.05rem;
    font-weight: 600;
    letter-spacing: -0.03em;
    line-height: 1.25;
    overflow-wrap: anywhere;
  }
  .figure :global(.badge) {
    font-size: 1.1rem;
  }
  .others {
    padding-bottom: 4px;
    font-weight: 500;
    text-align: right;
  }
  i {
    color: var(--muted);
    font-style: normal;
    font-weight: 400;
  }
  .before {
    width: 100%;
    min-height: 20px;
    gap: 2px 6px;
  }
</style>
