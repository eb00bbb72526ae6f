<script lang="ts">
  import Card from "../../components/Card.svelte";
  import Count from "../../components/Count.svelte";
  import { money, percent } from "../../i18n/format";
  import { t } from "../../i18n/text.svelte";
  import type { Figures, TokenMix } from "../../ipc/types";

  const { totals, mix, range }: { totals: Figures; mix: TokenMix; range: string } = $props();

  const parts = [
    ["cache_read", "--heat-3"],
    ["cache_write", "--heat-2"],
    ["uncached_input", "--series-other"],
    ["output", "--series-1"],
  ] as const;
</script>

<Card title={t("figure.cache_ratio")} note={range}>
  {#snippet actions()}
    <p class="ratio">
      {#if totals.cache_ratio === null}<Count value={null} />{:else}{percent(totals.cache_ratio)}{/if}
    </p>
  {/snippet}
  <div class="mix" aria-hidden="true">
    {#each parts as [part, color] (part)}
      {#if mix[part]}<span style:width="{mix[part] * 100}%" style:background="var({color})"></span>{/if}
    {/each}
  </div>
  <ul class="stack tight small">
    {#each parts as [part, color] (part)}
      <li class="row">
        <span class="swatch" style:background="var({color})"></span>
        <span class="muted name">{t(`figure.${part}`)}</span>
        <Count value={totals[part]} length="short" />
      </li>
    {/each}
  </ul>
  {#if totals.cache_savings.length > 0}
    <p class="saved small">{t("overview.saved", { amount: totals.cache_savings.map(money).join(" · ") })}</p>
  {/if}
</Card>

<style>
  .ratio {
    font-size: 1.3rem;
    font-weight: 600;
    letter-spacing: -0.02em;
  }
  .mix {
    display: flex;
    gap: 2px;
    height: 10px;
    overflow: hidden;
    border-radius: 5px;
  }
  .mix span {
    min-width: 2px;
  }
  .name {
    flex: 1;
  }
  .saved {
    color: var(--good);
    font-weight: 500;
  }
</style>
