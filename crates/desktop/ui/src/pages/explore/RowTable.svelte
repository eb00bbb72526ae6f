<script lang="ts">
  import Meter from "../../components/Meter.svelte";
  import { dateTime, dayRange, percent, period } from "../../i18n/format";
  import { fullName, valueName } from "../../i18n/names";
  import { t } from "../../i18n/text.svelte";
  import type { Dimension, Exploration, TableRow } from "../../ipc/types";
  import { explore, periodKinds } from "../../state/explore.svelte";
  import type { Column } from "./columns";
  import FigureCell from "./FigureCell.svelte";
  import SortHeader from "./SortHeader.svelte";

  const { found, columns }: { found: Exploration; columns: Column[] } = $props();

  const interval = $derived(periodKinds.find((kind) => kind === found.query.grouping));
  const dimension = $derived(found.query.by[0] ?? "session");
  const isBySession = $derived(found.query.grouping === "session");
  const largest = $derived(Math.max(...found.rows.map((row) => row.fraction ?? 0)) || 1);
  /** What else tells the rows apart. */
  const details = $derived.by((): Dimension[] => {
    if (isBySession) return ["agent", "project"];
    return dimension === "model" ? ["provider"] : dimension === "source" ? ["agent"] : [];
  });

  function name({ start, days, keys, is_span }: TableRow): string {
    if (!interval) return valueName(dimension, keys[dimension]);
    if (!start || !days) return t("value.undated");
    return is_span ? dayRange(...days) : period(interval, start, ...days);
  }

  function opener({ days, keys }: TableRow): (() => void) | undefined {
    if (interval) return days ? () => explore.drill({ range: days, rows: "session" }) : undefined;
    if (!keys[dimension]) return undefined;
    // A session may have calls in other projects than its latest.
    if (isBySession)
      return () => explore.drill({ keys: { session: keys.session, agent: keys.agent }, rows: "call" });
    return () => explore.drill({ keys, rows: "session" });
  }
</script>

<table aria-label={t("explore.breakdown")}>
  <thead>
    <tr>
      <SortHeader label={t(`dimension.${interval ?? dimension}`)} key={interval ? "time" : "name"} />
      {#each details as detail (detail)}<SortHeader label={t(`dimension.${detail}`)} isText />{/each}
      {#if isBySession}<SortHeader label={t("table.time")} key="time" isText />{/if}
      {#each columns as column (column)}<SortHeader label={t(`figure.${column}`)} key={column} />{/each}
      <th scope="col" class="share text">{t("table.share")}</th>
    </tr>
  </thead>
  <tbody>
    {#each found.rows as row, index (index)}
      {const open = $derived(opener(row))}
      <tr class={{ opens: open }} onclick={open}>
        <th scope="row" title={fullName(row.keys)}>
          <svelte:element this={open ? "button" : "span"} class={["name clip", isBySession && "id"]}>
            {name(row)}
          </svelte:element>
          {#if row.is_span}
            <span class="badge">{t("value.span")}</span>
          {:else if row.is_partial}
            <span class="badge">{t("value.partial_period")}</span>
          {/if}
        </th>
        {#each details as detail (detail)}
          <td class="text muted"><span class="detail clip">{valueName(detail, row.keys[detail])}</span></td>
        {/each}
        {#if isBySession}<td class="text muted">
            {row.start ? dateTime(row.start) : t("value.undated")}
          </td>{/if}
        {#each columns as column (column)}<FigureCell figures={row.figures} {column} />{/each}
        <td class="share">
          {#if row.fraction !== null}<span class="muted small">{percent(row.fraction)}</span><Meter
              label={t("table.share")}
              value={row.fraction}
              max={largest}
            />{/if}
        </td>
      </tr>
    {/each}
  </tbody>
  <tfoot>
    <tr>
      <th scope="row" colspan={1 + details.length + Number(isBySession)}>{t("table.total")}</th>
      {#each columns as column (column)}<FigureCell figures={found.chart.totals} {column} />{/each}
      <td></td>
    </tr>
  </tfoot>
</table>

<style>
  .name,
  .detail {
    display: inline-block;
    max-width: 280px;
    vertical-align: bottom;
  }
  .name {
    font-weight: 500;
  }
  .id {
    max-width: 88px;
  }
  .detail {
    max-width: 130px;
  }
  .share {
    width: 12%;
    min-width: 116px;
  }
  td.share > :global(*) {
    display: inline-block;
    width: calc(100% - 56px);
    vertical-align: middle;
  }
  td.share > span {
    width: 56px;
    padding-right: 8px;
  }
</style>
