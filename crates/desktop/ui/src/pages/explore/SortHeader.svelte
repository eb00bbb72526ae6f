<script lang="ts">
  import type { SortKey } from "../../ipc/types";
  import { explore } from "../../state/explore.svelte";

  interface Props {
    label: string;
    /** Without one, the column cannot be sorted by. */
    key?: SortKey;
    isText?: boolean;
  }
  const { label, key, isText = false }: Props = $props();
  const { sort, isDescending } = $derived(explore.view);
</script>

<th
  scope="col"
  class={{ text: isText }}
  aria-sort={sort === key ? (isDescending ? "descending" : "ascending") : undefined}
>
  {#if key}
    <button onclick={() => explore.sortBy(key)}>
      {label}{#if sort === key}<span aria-hidden="true">{isDescending ? "↓" : "↑"}</span>{/if}
    </button>
  {:else}
    {label}
  {/if}
</th>

<style>
  th[aria-sort],
  button:hover {
    color: var(--text);
  }
  span {
    padding-left: 4px;
  }
</style>
