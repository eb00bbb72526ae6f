<script lang="ts" generics="T">
  interface Props {
    label: string;
    options: [value: T, text: string][];
    value: T;
    onchange: (value: T) => void;
    showsLabel?: boolean;
  }
  const { label, options, value, onchange, showsLabel = false }: Props = $props();
</script>

<label class="row">
  <span class={showsLabel ? "muted" : "unseen"}>{label}</span>
  <select aria-label={label} bind:value={() => value, onchange}>
    {#each options as [option, text] (option)}
      <option value={option}>{text}</option>
    {/each}
  </select>
</label>
