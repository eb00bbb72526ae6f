import type { SortKey } from "../../ipc/types";

export type Column = Exclude<SortKey, "time" | "name">;

/** The figures of a row, in the order of the table. */
export const rowColumns: Column[] = [
  "calls",
  "sessions",
  "total_input",
  "uncached_input",
  "cache_read",
  "cache_write",
  "cache_ratio",
  "output",
  "reasoning",
  "known_tokens",
  "cost",
  "estimate",
  "reported",
];

const onlyInSums: Column[] = ["calls", "sessions", "cache_ratio"];
export const callColumns = rowColumns.filter((column) => !onlyInSums.includes(column));
export const callSortKeys: SortKey[] = ["time", "total_input", "output", "known_tokens", "cost"];

export const usuallyHidden: Column[] = [
  "sessions",
  "uncached_input",
  "cache_read",
  "cache_write",
  "reasoning",
  "estimate",
  "reported",
];
