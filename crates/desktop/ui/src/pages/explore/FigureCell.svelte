<script lang="ts">
  import Costs from "../../components/Costs.svelte";
  import Count from "../../components/Count.svelte";
  import Tokens from "../../components/Tokens.svelte";
  import { percent } from "../../i18n/format";
  import type { Figures } from "../../ipc/types";
  import type { Column } from "./columns";

  const { figures, column }: { figures: Figures; column: Column } = $props();
</script>

<td>
  {#if column === "cost" || column === "estimate" || column === "reported"}
    <Costs {figures} kind={column === "cost" ? "reference" : column} />
  {:else if column === "known_tokens"}
    <Tokens {figures} />
  {:else if column === "cache_ratio" && figures.cache_ratio !== null}
    {percent(figures.cache_ratio)}
  {:else if column === "calls"}
    <!-- Usage without a call is a sum of an unknown number of them. -->
    <Count value={figures.calls || null} />
  {:else}
    <Count value={figures[column]} />
  {/if}
</td>
