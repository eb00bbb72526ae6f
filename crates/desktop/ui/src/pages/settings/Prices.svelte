<script lang="ts">
  import ActionButton from "../../components/ActionButton.svelte";
  import Card from "../../components/Card.svelte";
  import Dialog from "../../components/Dialog.svelte";
  import FormDialog from "../../components/FormDialog.svelte";
  import Notice from "../../components/Notice.svelte";
  import Setting from "../../components/Setting.svelte";
  import { count, dateTime } from "../../i18n/format";
  import { t } from "../../i18n/text.svelte";
  import { ask } from "../../ipc/client";
  import { Answer } from "../../state/answer.svelte";
  import { app } from "../../state/app.svelte";
  import RateTable from "./RateTable.svelte";

  const answer = new Answer("prices", () => null);
  const unpricedModels = $derived(answer.value?.models.filter((model) => model.unpriced_tokens !== 0).length);
  let showsRates = $state(false);
  let draft = $state<string>();

  const example = '[[card]]\nmodel = "local-coder"\ninput = 0.5\noutput = 2';

  async function download() {
    const { added, changed } = await ask("refresh_prices", null);
    return t("prices.updated", { added: count(added.length), changed: count(changed.length) });
  }
</script>

<Card
  title={t("prices.title")}
  note={answer.value && t("prices.as_of", { time: dateTime(answer.value.published.as_of) })}
>
  {#if answer.error}<Notice>{answer.error}</Notice>{/if}
  <Setting label={t("prices.models")}>
    {#if unpricedModels}<span class="badge warn">{t("value.unpriced")}: {count(unpricedModels)}</span>{/if}
    <button class="button" disabled={!answer.value} onclick={() => (showsRates = true)}>
      {t("action.details")}
    </button>
  </Setting>
  <Setting label={t("prices.published")} note={t("prices.download_note")}>
    <ActionButton label={t("prices.download")} action={download} />
  </Setting>
  <Setting label={t("prices.own")} note={t("prices.own_note")}>
    <button
      class="button"
      onclick={() => app.attempt(async () => void (draft = await ask("price_file", null)))}
    >
      {t("action.edit")}
    </button>
  </Setting>
</Card>

{#if showsRates && answer.value}
  <Dialog title={t("prices.models")} onclose={() => (showsRates = false)}>
    <RateTable models={answer.value.models} />
  </Dialog>
{/if}
{#if draft !== undefined}
  <FormDialog
    title="prices.toml"
    action={t("action.save")}
    submit={() => ask("save_price_file", draft ?? "")}
    onclose={() => (draft = undefined)}
  >
    <textarea
      rows="16"
      spellcheck="false"
      aria-label={t("prices.own")}
      placeholder={example}
      bind:value={draft}></textarea>
  </FormDialog>
{/if}
