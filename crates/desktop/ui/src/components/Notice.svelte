<script lang="ts">
  import TriangleAlert from "@lucide/svelte/icons/triangle-alert";
  import type { Snippet } from "svelte";

  const { tone = "bad", children }: { tone?: "bad" | "warn"; children: Snippet } = $props();
</script>

<div class="notice" role="alert" style:color="var(--{tone})" style:background="var(--{tone}-soft)">
  <TriangleAlert size={16} />
  <div>{@render children()}</div>
</div>

<style>
  .notice {
    display: flex;
    align-items: center;
    gap: 10px;
    padding: 9px 14px;
    border-radius: 10px;
    overflow-wrap: anywhere;
    white-space: pre-line;
  }
</style>
