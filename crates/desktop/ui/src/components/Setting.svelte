<script lang="ts">
  import type { Snippet } from "svelte";

  const { label, note, children }: { label: string; note?: string; children: Snippet } = $props();
</script>

<div class="setting row spread">
  <div class="text">
    <p>{label}</p>
    {#if note}<p class="muted small">{note}</p>{/if}
  </div>
  <div class="row">{@render children()}</div>
</div>

<style>
  .setting {
    gap: 8px 24px;
    padding-top: 12px;
    border-top: 1px solid var(--line);
  }
  .text {
    flex: 1 1 200px;
    min-width: 0;
    overflow-wrap: anywhere;
  }
</style>
