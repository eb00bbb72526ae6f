<script lang="ts">
  import Card from "../../components/Card.svelte";
  import Count from "../../components/Count.svelte";
  import { count, dateTime } from "../../i18n/format";
  import { homePath, valueName } from "../../i18n/names";
  import { t } from "../../i18n/text.svelte";
  import type { Exploration } from "../../ipc/types";
  import Charges from "./Charges.svelte";

  const { explanation }: { explanation: NonNullable<Exploration["explanation"]> } = $props();
  const { duplicates_merged, conflicts, rates, spans } = $derived(explanation);
</script>

<Card
  title={t("explain.title")}
  note={t("explain.merged", { duplicates: count(duplicates_merged), conflicts: count(conflicts) })}
>
  {#each rates as rate, index (index)}
    {#if !rate.card}<h3>{valueName("model", rate.model)}</h3>{/if}
    <Charges priced={rate} unpriced={rate.unpriced} />
  {/each}
  {#if spans.length > 0}
    <h3>{t("explain.spans")}</h3>
    <div class="scroll">
      <table>
        <thead>
          <tr>
            <th scope="col">{t("table.time")}</th>
            <th scope="col" class="text">{t("dimension.model")}</th>
            <th scope="col">{t("figure.total_input")}</th>
            <th scope="col">{t("figure.output")}</th>
            <th scope="col" class="text">{t("explain.read_from")}</th>
          </tr>
        </thead>
        <tbody>
          {#each spans as span, index (index)}
            <tr>
              <th scope="row">
                {span.first_at && span.last_at
                  ? `${dateTime(span.first_at)} – ${dateTime(span.last_at)}`
                  : t("value.undated")}
                {#if !span.is_counted}<span class="badge">{t("explain.not_counted")}</span>{/if}
              </th>
              <td class="text muted">{valueName("model", span.model)}</td>
              <td><Count value={span.excess.total_input} /></td>
              <td><Count value={span.excess.output} /></td>
              <td class="text muted">
                {#if span.file}<code>{homePath(span.file)}:{span.line}</code>{/if}
              </td>
            </tr>
          {/each}
        </tbody>
      </table>
    </div>
  {/if}
</Card>
