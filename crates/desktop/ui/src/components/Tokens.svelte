<script lang="ts">
  import type { Figures } from "../ipc/types";
  import Count from "./Count.svelte";

  const { figures, length }: { figures: Figures; length?: "short" | "full" } = $props();
</script>

<Count
  value={figures.known_tokens}
  isPartial={figures.total_tokens === null && figures.agents.length > 0}
  {length}
/>
