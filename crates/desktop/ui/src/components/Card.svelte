<script lang="ts">
  import type { Snippet } from "svelte";

  interface Props {
    title: string;
    note?: string;
    actions?: Snippet;
    children?: Snippet;
  }
  const { title, note, actions, children }: Props = $props();
</script>

<section class="stack" aria-label={title}>
  <header class="row spread">
    <div>
      <h2>{title}</h2>
      {#if note}<p class="muted small">{note}</p>{/if}
    </div>
    {#if actions}<div class="row">{@render actions()}</div>{/if}
  </header>
  {@render children?.()}
</section>

<style>
  section {
    gap: 12px;
    padding: 16px 18px;
    border: 1px solid var(--line);
    border-radius: 14px;
    background: var(--card);
  }
  header > div:first-child {
    flex: 1 1 170px;
    min-width: 0;
    overflow-wrap: anywhere;
  }
</style>
