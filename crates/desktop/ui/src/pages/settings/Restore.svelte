<script lang="ts">
  import ActionButton from "../../components/ActionButton.svelte";
  import Facts from "../../components/Facts.svelte";
  import FormDialog from "../../components/FormDialog.svelte";
  import { count } from "../../i18n/format";
  import { t } from "../../i18n/text.svelte";
  import { ask } from "../../ipc/client";
  import type { Restored } from "../../ipc/types";

  let preview = $state.raw<Restored | null>(null);
</script>

<ActionButton
  label={t("restore.title")}
  action={async () => (preview = await ask("preview_restore", null))}
/>

{#if preview}
  <FormDialog
    title={t("restore.title")}
    action={t("restore.replace")}
    isDestructive
    submit={() => ask("confirm_restore", null)}
    onclose={() => (preview = null)}
  >
    <Facts
      facts={[
        [
          "restore.calls_now",
          preview.calls_before === null ? t("value.unknown") : count(preview.calls_before),
        ],
        ["restore.calls_after", count(preview.calls)],
      ]}
    />
    <p class="muted">{t("restore.note")}</p>
  </FormDialog>
{/if}
