<script lang="ts">
  import type { Count } from "../ipc/types";
  import Quantity from "./Quantity.svelte";

  interface Props {
    value: Count | null | undefined;
    isPartial?: boolean;
    length?: "short" | "full";
  }
  const { value, isPartial = false, length }: Props = $props();
  const exact = $derived(
    value === null || value === undefined || (isPartial && value === 0) ? null : String(value),
  );
</script>

<Quantity quantity={{ exact, is_partial: isPartial }} measure={{ unit: "tokens" }} {length} />
