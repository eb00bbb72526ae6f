<script lang="ts">
  import Trash from "@lucide/svelte/icons/trash";

  import { t } from "../i18n/text.svelte";

  const { name, onclick }: { name: string; onclick: () => void } = $props();
  const label = $derived(t("action.remove", { name }));
</script>

<button class="button quiet" aria-label={label} title={label} {onclick}><Trash size={15} /></button>
