import type { Dimension, ExploreQuery, Filter, Keys, PeriodKind, Query, SortKey } from "../ipc/types";
import { app } from "./app.svelte";

export const filterOf = {
  agent: "agents",
  model: "models",
  project: "projects",
  provider: "providers",
  branch: "branches",
  session: "sessions",
  source: "sources",
  host: "hosts",
  purpose: "purposes",
  outcome: "outcomes",
} as const satisfies Record<Dimension, keyof Filter>;

export const dimensions = Object.keys(filterOf) as Dimension[];
export const periodKinds: PeriodKind[] = ["hour", "day", "week", "month"];
export const pageSize = 25;

/** The last so many days, a first and last day, or all time. */
export type Range = number | [string, string] | null;
export type RowKind = PeriodKind | Dimension | "call";

interface View {
  range: Range;
  filter: Filter;
  rows: RowKind;
  stack: Dimension;
  sort: SortKey;
  isDescending: boolean;
  page: number;
}

export const noFilter = Object.fromEntries(
  Object.values(filterOf).map((name) => [name, [] as string[]]),
) as unknown as Filter;

const firstView: View = {
  range: 30,
  filter: noFilter,
  rows: "day",
  stack: "model",
  sort: "time",
  isDescending: true,
  page: 0,
};

function periodOf(rows: RowKind): PeriodKind | null {
  return periodKinds.find((kind) => kind === rows) ?? null;
}

function sortedAsUsual(rows: RowKind): Partial<View> {
  const isByTime = periodOf(rows) !== null || rows === "call";
  const bySize = app.measure.unit === "cost" ? "cost" : "known_tokens";
  return { rows, sort: isByTime ? "time" : bySize, isDescending: rows !== "call" };
}

/** The one selection that drives both the chart and the table of the Explore page. */
class Explore {
  view = $state.raw(firstView);
  trail = $state.raw<View[]>([]);

  change(changes: Partial<View>) {
    this.view = { ...this.view, page: 0, ...changes };
  }

  groupBy(rows: RowKind) {
    this.change(sortedAsUsual(rows));
  }

  sortBy(sort: SortKey) {
    this.change({ sort, isDescending: sort === this.view.sort ? !this.view.isDescending : sort !== "name" });
  }

  setFilter(dimension: Dimension, values: string[]) {
    this.change({ filter: { ...this.view.filter, [filterOf[dimension]]: values } });
  }

  /** Narrows the view in a way that `back` undoes. */
  drill(to: { range?: Range; keys?: Keys; rows?: RowKind }) {
    const filter = { ...this.view.filter };
    for (const dimension of dimensions) {
      const value = to.keys?.[dimension];
      if (value) filter[filterOf[dimension]] = [value];
    }
    this.trail = [...this.trail, this.view];
    this.change({ filter, range: to.range ?? this.view.range, ...(to.rows && sortedAsUsual(to.rows)) });
  }

  /** Comes from another page, whose figures have no filter. */
  open(to: { range: Range; keys?: Keys; rows: RowKind }) {
    [this.view, this.trail] = [firstView, []];
    this.drill(to);
    app.page = "explore";
  }

  back() {
    this.view = this.trail.at(-1) ?? this.view;
    this.trail = this.trail.slice(0, -1);
  }

  get question(): ExploreQuery {
    const { range, filter, rows, stack, sort, isDescending, page } = this.view;
    const [since, until] = Array.isArray(range) ? range : [null, null];
    const query: Query = {
      grouping: periodOf(rows) ?? (rows === "session" ? "session" : "total"),
      by: dimensions.filter((dimension) => dimension === rows && dimension !== "session"),
      since,
      until,
      timezone: null,
      week_start: null,
      filter,
      fold_subagents: false,
      percentiles: false,
      at_todays_prices: false,
    };
    return {
      query,
      last_days: typeof range === "number" ? range : null,
      chart: { measure: app.measure, stack, interval: periodOf(rows) },
      lists_calls: rows === "call",
      sort,
      is_descending: isDescending,
      page,
      page_size: pageSize,
    };
  }
}

export const explore = new Explore();
