<script lang="ts">
  import X from "@lucide/svelte/icons/x";
  import type { Snippet } from "svelte";

  import { t } from "../i18n/text.svelte";

  interface Props {
    title: string;
    onclose: () => void;
    children: Snippet;
  }
  const { title, onclose, children }: Props = $props();
  let dialog: HTMLDialogElement;
</script>

<dialog aria-label={title} {onclose} bind:this={dialog} {@attach (element) => element.showModal()}>
  <div class="stack">
    <header class="row spread">
      <h2>{title}</h2>
      <button class="button quiet" aria-label={t("action.close")} onclick={() => dialog.close()}>
        <X size={16} />
      </button>
    </header>
    {@render children()}
  </div>
</dialog>

<style>
  dialog {
    width: 720px;
    padding: 16px 22px 22px;
    border: 1px solid var(--line);
    border-radius: 16px;
    background: var(--card);
    box-shadow: var(--shadow);
    color: inherit;
  }
  dialog::backdrop {
    background: rgb(8 10 16 / 55%);
  }
</style>
