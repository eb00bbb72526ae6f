<script lang="ts">
  import Dialog from "../../components/Dialog.svelte";
  import { preciseTime } from "../../i18n/format";
  import { homePath, valueName } from "../../i18n/names";
  import { t } from "../../i18n/text.svelte";
  import type { CallDetail } from "../../ipc/types";
  import { app } from "../../state/app.svelte";
  import CallFigure from "./CallFigure.svelte";
  import Charges from "./Charges.svelte";

  const { call, onclose }: { call: CallDetail; onclose: () => void } = $props();
</script>

<Dialog title="{t('dimension.call')} · {preciseTime(call.at)}" {onclose}>
  <dl class="facts">
    <dt>{t("dimension.agent")}</dt>
    <dd>
      {app.agentName(call.agent)}
      {call.agent_version}
      <span class={["badge", { good: call.is_verified }]}>
        {t(call.is_verified ? "sources.verified" : "sources.unverified")}
      </span>
    </dd>
    {#each ["model", "provider", "project", "branch", "session"] as const as dimension (dimension)}
      {#if call[dimension]}<dt>{t(`dimension.${dimension}`)}</dt>
        <dd>{call[dimension]}</dd>{/if}
    {/each}
    <dt>{t("dimension.outcome")}</dt>
    <dd>{valueName("outcome", call.outcome)}</dd>
    {#each ["known_tokens", "cost"] as const as column (column)}
      <dt>{t(`figure.${column}`)}</dt>
      <dd><CallFigure {call} {column} /></dd>
    {/each}
    <dt>{t("explain.read_from")}</dt>
    <dd><code>{homePath(call.file)}:{call.line}</code></dd>
    {#each call.duplicates as duplicate, index (index)}
      <dt>{t(`merge.${duplicate.reason}`)}</dt>
      <dd><code>{homePath(duplicate.file)}:{duplicate.line}</code></dd>
    {/each}
  </dl>
  <Charges priced={call.price} unpriced={call.price.quote.unpriced} />
</Dialog>
