<script lang="ts">
  import ActionButton from "../../components/ActionButton.svelte";
  import Facts from "../../components/Facts.svelte";
  import FormDialog from "../../components/FormDialog.svelte";
  import Notice from "../../components/Notice.svelte";
  import Setting from "../../components/Setting.svelte";
  import { count, dateTime, difference } from "../../i18n/format";
  import { t, type TextKey } from "../../i18n/text.svelte";
  import { ask } from "../../ipc/client";
  import type { Imported, ImportRecord } from "../../ipc/types";
  import { Answer } from "../../state/answer.svelte";

  const imports = new Answer("imports", () => null);
  let preview = $state.raw<Imported | null>(null);
  let undoing = $state.raw<{ record: ImportRecord; effect: Imported }>();

  async function previewUndo(record: ImportRecord) {
    undoing = { record, effect: await ask("preview_undo_import", record.id) };
  }

  const changes = ({ calls_change, tokens_change }: Imported): [TextKey, string][] => [
    ["figure.calls", difference(calls_change)],
    ["figure.tokens", difference(tokens_change)],
  ];
</script>

<Setting label={t("data.import")} note={t("data.import_note")}>
  <ActionButton label={t("data.choose")} action={async () => (preview = await ask("preview_import", null))} />
</Setting>
{#if imports.error}<Notice>{imports.error}</Notice>{/if}
{#each imports.value?.toReversed() as record (record.id)}
  <Setting label={record.name} note={t("data.imported", { time: dateTime(record.at) })}>
    {#if record.can_undo}
      <ActionButton label={t("data.undo")} action={() => previewUndo(record)} />
    {:else}
      <span class="muted small">{t("data.cannot_undo")}</span>
    {/if}
  </Setting>
{/each}

{#if preview}
  <FormDialog
    title={t("retention.preview")}
    action={t("data.import")}
    submit={() => ask("confirm_import", null)}
    onclose={() => (preview = null)}
  >
    <Facts
      facts={[
        ["dimension.host", preview.hosts.join(", ")],
        ["data.added", count(preview.records_added)],
        ["data.replaced", count(preview.records_replaced)],
        ["data.unchanged", count(preview.records_known)],
        ...changes(preview),
      ]}
    />
  </FormDialog>
{/if}
{#if undoing}
  {const { record, effect } = $derived(undoing)}
  <FormDialog
    title={record.name}
    action={t("data.undo")}
    isDestructive
    submit={() => ask("undo_import", record.id)}
    onclose={() => (undoing = undefined)}
  >
    <Facts facts={changes(effect)} />
    <p class="muted">{t("data.undo_note")}</p>
  </FormDialog>
{/if}
