<!-- @component Runs an action that may take long, once at a time, and shows its error or the text it returns. -->
<script lang="ts">
  import { app } from "../state/app.svelte";

  const { label, action }: { label: string; action: () => Promise<unknown> } = $props();
  let isBusy = $state(false);

  async function onclick() {
    isBusy = true;
    await app.change(action);
    isBusy = false;
  }
</script>

<button class="button" disabled={isBusy} {onclick}>{label}</button>
