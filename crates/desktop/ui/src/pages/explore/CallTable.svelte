<script lang="ts">
  import { preciseTime } from "../../i18n/format";
  import { valueName } from "../../i18n/names";
  import { t } from "../../i18n/text.svelte";
  import type { CallDetail, Figures } from "../../ipc/types";
  import CallDialog from "./CallDialog.svelte";
  import CallFigure from "./CallFigure.svelte";
  import { callSortKeys, type Column } from "./columns";
  import FigureCell from "./FigureCell.svelte";
  import SortHeader from "./SortHeader.svelte";

  const { calls, totals, columns }: { calls: CallDetail[]; totals: Figures; columns: Column[] } = $props();

  let openId = $state<string>();
  const open = $derived(calls.find((call) => call.id === openId));
</script>

<table aria-label={t("figure.calls")}>
  <thead>
    <tr>
      <SortHeader label={t("table.time")} key="time" />
      <SortHeader label={t("dimension.model")} isText />
      {#each columns as column (column)}
        <SortHeader label={t(`figure.${column}`)} key={callSortKeys.find((key) => key === column)} />
      {/each}
    </tr>
  </thead>
  <tbody>
    {#each calls as call (call.id)}
      <tr class="opens" onclick={() => (openId = call.id)}>
        <th scope="row">
          <button>{preciseTime(call.at)}</button>
          {#if call.purpose !== "main"}<span class="badge">{valueName("purpose", call.purpose)}</span>{/if}
          {#if call.outcome !== "completed"}<span class="badge warn">
              {valueName("outcome", call.outcome)}
            </span>{/if}
        </th>
        <td class="text muted">{valueName("model", call.model)}</td>
        {#each columns as column (column)}<td><CallFigure {call} {column} /></td>{/each}
      </tr>
    {/each}
  </tbody>
  <tfoot>
    <tr>
      <th scope="row" colspan="2">{t("table.total")}</th>
      {#each columns as column (column)}<FigureCell figures={totals} {column} />{/each}
    </tr>
  </tfoot>
</table>

{#if open}<CallDialog call={open} onclose={() => (openId = undefined)} />{/if}
