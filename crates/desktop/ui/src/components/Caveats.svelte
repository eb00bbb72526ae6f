<!-- @component What a reader of a chart needs to know besides its figures. -->
<script lang="ts">
  import { compact, measured } from "../i18n/format";
  import { t } from "../i18n/text.svelte";
  import type { Chart } from "../ipc/types";

  const { chart }: { chart: Chart } = $props();

  const notes = $derived.by(() => {
    const { totals, straddling, unplaced, measure } = chart;
    const flagged = [
      ["caveat.unpriced", totals.unpriced_tokens],
      ["caveat.unverified", totals.unverified_tokens],
      ["caveat.inexact", totals.inexact_tokens],
      ["caveat.legacy", totals.legacy_tokens],
      ["caveat.straddling", straddling?.known_tokens ?? 0],
    ] as const;
    return [
      t("caveat.list_prices"),
      totals.cost.some((cost) => cost.is_assumed) && t("caveat.assumed"),
      unplaced?.exact && t("caveat.unplaced", { amount: measured(unplaced.exact, measure, "short") }),
      ...flagged.map(([key, tokens]) => tokens !== 0 && t(key, { tokens: compact(tokens) })),
    ].filter(Boolean);
  });
</script>

<p class="muted small">{notes.join(" ")}</p>
