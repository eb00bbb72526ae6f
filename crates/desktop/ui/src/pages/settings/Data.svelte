<script lang="ts">
  import ActionButton from "../../components/ActionButton.svelte";
  import Card from "../../components/Card.svelte";
  import Setting from "../../components/Setting.svelte";
  import { bytes, dateTime } from "../../i18n/format";
  import { homePath } from "../../i18n/names";
  import { t } from "../../i18n/text.svelte";
  import { ask } from "../../ipc/client";
  import { Answer } from "../../state/answer.svelte";
  import Imports from "./Imports.svelte";
  import Restore from "./Restore.svelte";

  const storage = new Answer("storage", () => null);
  const lastBackup = $derived(storage.value?.backups.at(-1)?.made_at);

  const saved = (path: string | null) => path && t("done.saved", { path: homePath(path) });
</script>

<Card
  title={t("data.title")}
  note={storage.error ?? (storage.value && t("data.size", { size: bytes(storage.value.database_bytes) }))}
>
  <Setting label={t("data.backup")} note={lastBackup ? dateTime(lastBackup) : t("data.backup_note")}>
    <ActionButton label={t("data.back_up")} action={async () => saved((await ask("back_up", null)).path)} />
    <Restore />
  </Setting>
  <Setting label={t("action.export")} note={t("data.export_note")}>
    {#each ["detail", "aggregate"] as const as format (format)}
      <ActionButton
        label={t(`data.${format}`)}
        action={async () => saved(await ask("export_package", format))}
      />
    {/each}
  </Setting>
  <Imports />
</Card>
