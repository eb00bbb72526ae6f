<script lang="ts">
  import { t, type TextKey } from "../i18n/text.svelte";

  const { facts }: { facts: [name: TextKey, value: string][] } = $props();
</script>

<dl class="facts">
  {#each facts as [name, value] (name)}
    <dt>{t(name)}</dt>
    <dd>{value}</dd>
  {/each}
</dl>
