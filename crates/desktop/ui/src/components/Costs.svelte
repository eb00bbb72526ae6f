<!-- @component The amounts of one kind of cost, each currency on its own. -->
<script lang="ts">
  import type { CostKind, Figures } from "../ipc/types";
  import Quantity from "./Quantity.svelte";

  const { figures, kind = "reference" }: { figures: Figures; kind?: CostKind } = $props();
  const costs = $derived(figures.cost.filter((cost) => cost.kind === kind));
  const hasUsage = $derived(figures.agents.length > 0);
</script>

{#each costs as { currency, amount, is_partial }, index (currency)}
  {index > 0 ? " · " : ""}<Quantity
    quantity={{ exact: amount, is_partial }}
    measure={{ unit: "cost", kind, currency }}
  />
{:else}
  <Quantity
    quantity={{ exact: hasUsage ? null : "0", is_partial: hasUsage }}
    measure={{ unit: "cost", kind, currency: "USD" }}
  />
{/each}
