<!-- @component A figure. Unknown, unpriced and a lower bound each look different from a plain number. -->
<script lang="ts">
  import { measured } from "../i18n/format";
  import { t } from "../i18n/text.svelte";
  import type { Measure, Quantity } from "../ipc/types";

  interface Props {
    quantity: Quantity;
    measure: Measure;
    length?: "short" | "full" | "exact";
  }
  const { quantity, measure, length = "full" }: Props = $props();
</script>

{#if quantity.exact !== null}
  <data value={quantity.exact} title={measured(quantity.exact, measure, "exact")}>
    {measured(quantity.exact, measure, length)}{#if quantity.is_partial}<span
        class="more"
        role="img"
        title={t("value.lower_bound")}
        aria-label={t("value.lower_bound")}
      >
        +
      </span>{/if}
  </data>
{:else if measure.unit === "cost" && measure.kind === "reference"}
  <span class="badge warn">{t("value.unpriced")}</span>
{:else}
  <span class="muted" role="img" title={t("value.unknown")} aria-label={t("value.unknown")}>—</span>
{/if}

<style>
  data {
    white-space: nowrap;
  }
  .more {
    color: var(--warn);
  }
</style>
