<script lang="ts">
  import ChevronLeft from "@lucide/svelte/icons/chevron-left";
  import ChevronRight from "@lucide/svelte/icons/chevron-right";

  import Card from "../../components/Card.svelte";
  import Menu from "../../components/Menu.svelte";
  import Select from "../../components/Select.svelte";
  import { count } from "../../i18n/format";
  import { t } from "../../i18n/text.svelte";
  import { ask } from "../../ipc/client";
  import type { Exploration, TableFormat } from "../../ipc/types";
  import { app } from "../../state/app.svelte";
  import { dimensions, explore, pageSize, periodKinds, type RowKind } from "../../state/explore.svelte";
  import CallTable from "./CallTable.svelte";
  import { callColumns, rowColumns, usuallyHidden } from "./columns";
  import RowTable from "./RowTable.svelte";

  const { found, hiddenColumns }: { found: Exploration; hiddenColumns: string[] | null } = $props();

  const hidden = $derived(hiddenColumns ?? usuallyHidden);
  const offered = $derived(found.explanation ? callColumns : rowColumns);
  const columns = $derived(offered.filter((column) => !hidden.includes(column)));
  const lastRow = $derived(Math.min((found.page + 1) * pageSize, found.row_count));
  const rowKinds: RowKind[] = [...periodKinds, ...dimensions, "call"];

  function toggle(column: string) {
    const others = hidden.filter((other) => other !== column);
    void app.set("desktop.hidden_columns", hidden.includes(column) ? others : [...others, column]);
  }

  function save(format: TableFormat) {
    void app.attempt(async () => {
      const path = await ask("export_table", { selection: explore.question, format });
      return path && t("done.saved", { path });
    });
  }
</script>

<Card title={t(found.explanation ? "figure.calls" : "explore.breakdown")}>
  {#snippet actions()}
    <Select
      label={t("explore.group_by")}
      showsLabel
      options={rowKinds.map((kind) => [kind, t(`dimension.${kind}`)])}
      value={explore.view.rows}
      onchange={(rows) => explore.groupBy(rows)}
    />
    <Menu label={t("explore.columns")}>
      {#each offered as column (column)}
        <label class="option">
          <input type="checkbox" checked={columns.includes(column)} onchange={() => toggle(column)} />
          {t(`figure.${column}`)}
        </label>
      {/each}
    </Menu>
    <Menu label={t("action.export")}>
      {#snippet children(close)}
        {#each ["csv", "json"] as const as format (format)}
          <button class="option" onclick={() => (close(), save(format))}>{format.toUpperCase()}</button>
        {/each}
      {/snippet}
    </Menu>
  {/snippet}

  {#if found.row_count === 0}
    <p class="nothing muted">{t("explore.nothing")}</p>
  {:else}
    <div class="scroll">
      {#if found.explanation}
        <CallTable calls={found.explanation.calls} totals={found.chart.totals} {columns} />
      {:else}
        <RowTable {found} {columns} />
      {/if}
    </div>
  {/if}
  {#if found.row_count > pageSize}
    <div class="row pager">
      <span class="muted small">
        {t("table.page", {
          first: count(found.page * pageSize + 1),
          last: count(lastRow),
          total: count(found.row_count),
        })}
      </span>
      <button
        class="button"
        aria-label={t("table.previous")}
        disabled={found.page === 0}
        onclick={() => explore.change({ page: found.page - 1 })}
      >
        <ChevronLeft size={15} />
      </button>
      <button
        class="button"
        aria-label={t("table.next")}
        disabled={lastRow === found.row_count}
        onclick={() => explore.change({ page: found.page + 1 })}
      >
        <ChevronRight size={15} />
      </button>
    </div>
  {/if}
</Card>

<style>
  .nothing {
    padding: 40px;
    text-align: center;
  }
  .pager {
    justify-content: end;
  }
</style>
