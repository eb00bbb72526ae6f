<script lang="ts">
  import Card from "../../components/Card.svelte";
  import FormDialog from "../../components/FormDialog.svelte";
  import Setting from "../../components/Setting.svelte";
  import { count, dayRange } from "../../i18n/format";
  import { t } from "../../i18n/text.svelte";
  import { ask } from "../../ipc/client";
  import type { Count, Retention, RetentionPreview } from "../../ipc/types";
  import { Answer } from "../../state/answer.svelte";
  import { app } from "../../state/app.svelte";

  const saved = new Answer("retention", () => null);
  let typed = $state<Partial<Retention>>({});
  const limits = $derived({ details_days: null, summaries_days: null, ...saved.value, ...typed });
  let preview = $state.raw<RetentionPreview>();

  function onsubmit(event: Event) {
    event.preventDefault();
    void app.attempt(async () => (preview = await ask("preview_retention", limits)));
  }

  function losses({ details, summaries, details_since, summaries_since }: RetentionPreview): string[] {
    const lost = (
      key: "retention.calls_lost" | "retention.totals_lost",
      since: string | null,
      amount: Count,
    ) => (since && amount !== 0 ? [t(key, { date: dayRange(since, since), count: count(amount) })] : []);
    return [
      ...lost("retention.calls_lost", details_since, details.calls),
      ...lost("retention.totals_lost", summaries_since, summaries.known_tokens),
    ];
  }
</script>

<form {onsubmit}>
  <Card title={t("retention.title")} note={saved.error ?? t("retention.note")}>
    {#snippet actions()}<button class="button" disabled={!saved.value}>
        {t("retention.preview")}
      </button>{/snippet}
    {#each [["details_days", "retention.calls"], ["summaries_days", "retention.summaries"]] as const as [limit, key] (key)}
      <Setting label={t(key)}>
        <input
          type="number"
          min="1"
          max="99999"
          aria-label={t(key)}
          placeholder={t("retention.forever")}
          bind:value={() => limits[limit], (days) => (typed[limit] = days)}
        />
      </Setting>
    {/each}
  </Card>
</form>

{#if preview}
  {const { retention, backups } = $derived(preview)}
  {const lines = $derived(losses(preview))}
  <FormDialog
    title={t("retention.title")}
    action={t(lines.length > 0 ? "retention.delete" : "action.save")}
    isDestructive={lines.length > 0}
    submit={() => ask("set_retention", retention)}
    onclose={() => (preview = undefined)}
  >
    {#each lines as line (line)}<p>{line}</p>{:else}<p>{t("retention.nothing")}</p>{/each}
    {#if backups !== 0}<p>{t("retention.backups", { count: count(backups) })}</p>{/if}
    {#if retention.details_days ?? retention.summaries_days}<p class="muted">{t("retention.ongoing")}</p>{/if}
  </FormDialog>
{/if}

<style>
  input {
    width: 120px;
  }
</style>
