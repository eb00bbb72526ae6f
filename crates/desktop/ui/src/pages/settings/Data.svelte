<script lang="ts">
  import Card from "../../components/Card.svelte";
  import FormDialog from "../../components/FormDialog.svelte";
  import Setting from "../../components/Setting.svelte";
  import { bytes, count, dateTime } from "../../i18n/format";
  import { homePath } from "../../i18n/names";
  import { t } from "../../i18n/text.svelte";
  import { ask } from "../../ipc/client";
  import type { Imported } from "../../ipc/types";
  import { Answer } from "../../state/answer.svelte";
  import { app } from "../../state/app.svelte";

  const storage = new Answer("storage", () => null);
  const lastBackup = $derived(storage.value?.backups.at(-1)?.made_at);
  let preview = $state.raw<Imported | null>(null);
  let isBusy = $state(false);

  async function run(action: () => Promise<unknown>) {
    isBusy = true;
    await app.change(action);
    isBusy = false;
  }

  const saved = (path: string | null) => path && t("done.saved", { path: homePath(path) });
</script>

<Card
  title={t("data.title")}
  note={storage.error ?? (storage.value && t("data.size", { size: bytes(storage.value.database_bytes) }))}
>
  <Setting label={t("data.backup")} note={lastBackup ? dateTime(lastBackup) : t("data.backup_note")}>
    <button
      class="button"
      disabled={isBusy}
      onclick={() => run(async () => saved((await ask("back_up", null)).path))}
    >
      {t("data.back_up")}
    </button>
  </Setting>
  <Setting label={t("action.export")} note={t("data.export_note")}>
    {#each ["detail", "aggregate"] as const as format (format)}
      <button
        class="button"
        disabled={isBusy}
        onclick={() => run(async () => saved(await ask("export_package", format)))}
      >
        {t(`data.${format}`)}
      </button>
    {/each}
  </Setting>
  <Setting label={t("data.import")} note={t("data.import_note")}>
    <button
      class="button"
      disabled={isBusy}
      onclick={() => run(async () => (preview = await ask("preview_import", null)))}
    >
      {t("data.choose")}
    </button>
  </Setting>
</Card>

{#if preview}
  <FormDialog
    title={t("retention.preview")}
    action={t("data.import")}
    submit={() => ask("confirm_import", null)}
    onclose={() => (preview = null)}
  >
    <dl class="facts">
      {#each [["dimension.host", preview.hosts.join(", ")], ["data.added", count(preview.records_added)], ["data.replaced", count(preview.records_replaced)], ["data.unchanged", count(preview.records_known)], ["figure.tokens", count(preview.tokens_change)]] as const as [key, value] (key)}
        <dt>{t(key)}</dt>
        <dd>{value}</dd>
      {/each}
    </dl>
  </FormDialog>
{/if}
