<script lang="ts">
  import Count from "../../components/Count.svelte";
  import Quantity from "../../components/Quantity.svelte";
  import type { CallDetail, CostKind, Money } from "../../ipc/types";
  import type { Column } from "./columns";

  const { call, column }: { call: CallDetail; column: Column } = $props();
  const tokens: Partial<Record<Column, CallDetail["tokens"]["output"]>> = $derived(call.tokens);
</script>

{#snippet cost(kind: CostKind, money: Money | null | undefined, is_partial = false)}
  <Quantity
    quantity={{ exact: money?.amount ?? null, is_partial }}
    measure={{ unit: "cost", kind, currency: money?.currency ?? "USD" }}
  />
{/snippet}

{#if column === "cost"}
  {@render cost("reference", call.price.quote.cost, call.price.quote.is_partial)}
{:else if column === "estimate"}
  {@render cost("estimate", call.estimate?.quote.cost, call.estimate?.quote.is_partial)}
{:else if column === "reported"}
  {@render cost("reported", call.reported_cost)}
{:else if column === "known_tokens"}
  <Count value={call.known_tokens} isPartial={tokens.total_input === null || tokens.output === null} />
{:else}
  <Count value={tokens[column]} />
{/if}
