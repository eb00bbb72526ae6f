<script lang="ts" generics="T">
  interface Props {
    label: string;
    options: [value: T, text: string][];
    value: T;
    onchange: (value: T) => void;
  }
  const { label, options, value, onchange }: Props = $props();
</script>

<div role="group" aria-label={label}>
  {#each options as [option, text] (option)}
    <button aria-pressed={option === value} onclick={() => onchange(option)}>{text}</button>
  {/each}
</div>

<style>
  div {
    display: inline-flex;
    flex-wrap: wrap;
    padding: 2px;
    border: 1px solid var(--line);
    border-radius: 9px;
    background: var(--sunken);
  }
  button {
    padding: 3px 11px;
    border-radius: 6px;
    color: var(--muted);
    font-size: 0.93rem;
    font-weight: 500;
    white-space: nowrap;
  }
  button[aria-pressed="true"] {
    background: var(--raised);
    box-shadow: 0 0 0 1px var(--line-strong);
    color: var(--text);
  }
</style>
