<script lang="ts">
  import ChevronDown from "@lucide/svelte/icons/chevron-down";
  import type { Snippet } from "svelte";

  interface Props {
    label: string;
    isChosen?: boolean;
    children: Snippet<[close: () => void]>;
  }
  const { label, isChosen = false, children }: Props = $props();

  let isOpen = $state(false);
  let root: HTMLElement;
  let button: HTMLElement;

  function close() {
    isOpen = false;
    button.focus();
  }

  function closeIfOutside(event: Event) {
    if (isOpen && !root.contains(event.target as Node)) isOpen = false;
  }

  function keepInWindow(panel: HTMLElement) {
    const overflow = panel.getBoundingClientRect().right + 24 - document.documentElement.clientWidth;
    panel.style.left = `${-Math.max(overflow, 0)}px`;
  }
</script>

<svelte:document
  onpointerdown={closeIfOutside}
  onfocusin={closeIfOutside}
  onkeydown={(event) => isOpen && event.key === "Escape" && close()}
/>

<div class="menu" bind:this={root}>
  <button
    class={["button", { chosen: isChosen }]}
    aria-expanded={isOpen}
    bind:this={button}
    onclick={() => (isOpen = !isOpen)}
  >
    <span class="clip">{label}</span><ChevronDown size={14} />
  </button>
  {#if isOpen}
    <div class="panel" role="group" aria-label={label} tabindex="-1" {@attach keepInWindow}>
      {@render children(close)}
    </div>
  {/if}
</div>

<style>
  .menu {
    position: relative;
  }
  button {
    max-width: 280px;
  }
  .panel {
    position: absolute;
    top: calc(100% + 4px);
    z-index: 3;
    width: 270px;
    max-height: 360px;
    padding: 6px;
    overflow-y: auto;
    border: 1px solid var(--line);
    border-radius: 10px;
    background: var(--raised);
    box-shadow: var(--shadow);
  }
</style>
