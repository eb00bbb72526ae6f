<!-- @component A form that closes once it is accepted, and otherwise shows why not, keeping what was typed. -->
<script lang="ts">
  import type { Snippet } from "svelte";

  import { t } from "../i18n/text.svelte";
  import { app } from "../state/app.svelte";
  import Dialog from "./Dialog.svelte";
  import Notice from "./Notice.svelte";

  interface Props {
    title: string;
    action: string;
    isDestructive?: boolean;
    submit: () => Promise<unknown>;
    onclose: () => void;
    children: Snippet;
  }
  const { title, action, isDestructive = false, submit, onclose, children }: Props = $props();

  let error = $state<string>();
  let isBusy = $state(false);

  async function onsubmit(event: Event) {
    event.preventDefault();
    isBusy = true;
    try {
      await submit();
      await app.reload();
      onclose();
    } catch (cause) {
      error = String(cause);
    }
    isBusy = false;
  }
</script>

<Dialog {title} {onclose}>
  <form class="stack" {onsubmit}>
    {@render children()}
    {#if error}<Notice>{error}</Notice>{/if}
    <p class="row">
      <button type="button" class="button" disabled={isBusy} onclick={onclose}>{t("action.cancel")}</button>
      <button class="button {isDestructive ? 'danger' : 'primary'}" disabled={isBusy}>{action}</button>
    </p>
  </form>
</Dialog>

<style>
  p {
    justify-content: end;
  }
</style>
