// Generated from the Rust types by `npm run types`. Do not edit.

/** An integer. One that a double cannot hold arrives as a string of its digits. */
export type Count = number | string;

/** The value of each dimension that a row or series is divided by; null where it is unknown. */
export type Keys = { [dimension: string]: string | null | undefined };

export type Commands = {
  add_root: {
    input: NewRoot;
    output: string | null;
  };
  back_up: {
    input: null;
    output: Backup;
  };
  cancel: {
    input: null;
    output: null;
  };
  change_settings: {
    input: SettingChange[];
    output: null;
  };
  confirm_import: {
    input: null;
    output: Imported | null;
  };
  confirm_restore: {
    input: null;
    output: Restored | null;
  };
  explore: {
    input: ExploreQuery;
    output: Exploration;
  };
  export_package: {
    input: ExportFormat;
    output: string | null;
  };
  export_table: {
    input: TableExport;
    output: string | null;
  };
  filter_values: {
    input: FilterValues;
    output: string[];
  };
  forget_projects: {
    input: null;
    output: ProjectsPreview;
  };
  imports: {
    input: null;
    output: ImportRecord[];
  };
  install_task: {
    input: null;
    output: TaskStatus;
  };
  issue_token: {
    input: string;
    output: IssuedToken;
  };
  overview: {
    input: OverviewQuery;
    output: Overview;
  };
  preview_forget_projects: {
    input: null;
    output: ProjectsPreview;
  };
  preview_import: {
    input: null;
    output: Imported | null;
  };
  preview_regrouping: {
    input: CalendarChoice;
    output: Regrouping;
  };
  preview_restore: {
    input: null;
    output: Restored | null;
  };
  preview_retention: {
    input: Retention;
    output: RetentionPreview;
  };
  preview_undo_import: {
    input: Count;
    output: Imported;
  };
  price_file: {
    input: null;
    output: string;
  };
  prices: {
    input: null;
    output: PriceReport;
  };
  refresh: {
    input: null;
    output: null;
  };
  refresh_prices: {
    input: null;
    output: PriceUpdate;
  };
  remove_task: {
    input: null;
    output: TaskStatus;
  };
  retention: {
    input: null;
    output: Retention;
  };
  revoke_token: {
    input: string;
    output: Token[];
  };
  save_price_file: {
    input: string;
    output: null;
  };
  set_retention: {
    input: Retention;
    output: RetentionPreview;
  };
  set_source_enabled: {
    input: SourceSwitch;
    output: null;
  };
  setup: {
    input: null;
    output: AppSetup;
  };
  sources: {
    input: null;
    output: Source[];
  };
  start_collecting: {
    input: null;
    output: Status;
  };
  storage: {
    input: null;
    output: Storage;
  };
  task: {
    input: null;
    output: TaskStatus;
  };
  telemetry_setup: {
    input: Telemetry;
    output: Setup;
  };
  tokens: {
    input: null;
    output: Token[];
  };
  undo_import: {
    input: Count;
    output: Imported;
  };
  zones: {
    input: null;
    output: string[];
  };
};
export type SettingChange =
  | {
      action: "set";
      key: string;
      value: unknown;
    }
  | {
      action: "append";
      key: string;
      value: unknown;
    }
  | {
      action: "remove";
      index: number;
      key: string;
    };
export type ImportKind = "package" | "ledger" | "ccusage";
export type PeriodKind = "hour" | "day" | "week" | "month";
export type Measure =
  | {
      unit: "tokens";
    }
  | {
      unit: "calls";
    }
  | {
      currency: Currency;
      kind: CostKind;
      unit: "cost";
    };
export type Currency = string;
export type CostKind = "reference" | "estimate" | "reported";
export type Dimension =
  | "agent"
  | "model"
  | "provider"
  | "project"
  | "branch"
  | "session"
  | "source"
  | "host"
  | "purpose"
  | "outcome";
export type Grouping = "hour" | "day" | "week" | "month" | "session" | "total";
export type WeekStart = string;
export type SortKey =
  | "calls"
  | "sessions"
  | "total_input"
  | "uncached_input"
  | "cache_read"
  | "cache_write"
  | "output"
  | "reasoning"
  | "known_tokens"
  | "cache_ratio"
  | "time"
  | "name"
  | "cost"
  | "estimate"
  | "reported";
export type Amount = string;
export type Accuracy = "exact" | "lower_bound" | "possibly_estimated";
export type Channel = "log" | "side_file" | "telemetry" | "legacy";
export type Merge = "copy" | "outranked" | "conflict" | "other_channel";
export type Assumption =
  | "cache_lifetime"
  | "uncached_input"
  | "base_tier"
  | "latest_rates"
  | "global_region"
  | "reseller_price"
  | "uncertain_card";
export type Rate = string;
export type Window = string;
export type Item =
  | "input"
  | "cache_read"
  | "cache_write"
  | "cache_write_long"
  | "output"
  | "web_search"
  | "file_search"
  | "unknown_cache";
export type Unpriced =
  "no_model" | "unknown_model" | "unknown_service_tier" | "no_card_at_time" | "invalid_counts";
export type Outcome = "completed" | "failed" | "declined" | "cancelled";
export type Purpose = "main" | "subagent" | "auxiliary";
export type Severity = "note" | "warning" | "error";
export type SourceStatus =
  "ok" | "empty" | "partial" | "failed" | "gone" | "disabled" | "detected" | "not_found";
export type ExportFormat = "detail" | "aggregate" | "jsonl" | "csv";
export type TableFormat = "csv" | "json";
export type Trigger = "manual" | "change" | "time" | "retry";
export type TimeOfDay = string;
export type Interval = string;
export type Watching =
  | {
      mode: "off";
    }
  | {
      mode: "events";
    }
  | {
      mode: "polling";
      reason: string;
    };
export type TaskState = "not_installed" | "active" | "inactive" | "foreign" | "unknown";
export type BudgetPeriod = "day" | "week" | "month";
export type BudgetDoubt =
  | {
      kind: "unpriced";
      tokens: Count;
    }
  | {
      kind: "no_cost";
    }
  | {
      cost: Money;
      kind: "other_currency";
    }
  | {
      kind: "inexact_counts";
    }
  | {
      kind: "straddling";
      tokens: Count;
    }
  | {
      kind: "declined";
      tokens: Count;
    }
  | {
      kind: "unread_source";
    }
  | {
      kind: "unknown_project";
    };
export type BudgetState = "within" | "uncertain" | "over";
export type PriceGap =
  | {
      no_card: Unpriced;
      no_rate?: never;
    }
  | {
      no_rate: Item;
      no_card?: never;
    };
export type Theme = "light" | "dark";
export type Activity =
  | {
      status: Status;
      alert_failure?: never;
      progress?: never;
    }
  | {
      progress: Progress;
      alert_failure?: never;
      status?: never;
    }
  | {
      alert_failure: string;
      progress?: never;
      status?: never;
    };

export interface NewRoot {
  agent: string;
  label: string | null;
}
export interface Backup {
  bytes: Count;
  made_at: string | null;
  path: string;
}
export interface Imported {
  calls_change: Count;
  hosts: string[];
  id: Count | null;
  is_dry_run: boolean;
  kind: ImportKind | null;
  records_added: Count;
  records_known: Count;
  records_replaced: Count;
  tokens_change: Count;
}
export interface Restored {
  calls: Count;
  calls_before: Count | null;
  replaced: string | null;
}
export interface ExploreQuery {
  chart: ChartQuery;
  is_descending: boolean;
  last_days: number | null;
  lists_calls: boolean;
  page: number;
  page_size: number;
  query: Query;
  sort: SortKey;
}
export interface ChartQuery {
  interval: PeriodKind | null;
  measure: Measure;
  stack: Dimension;
}
export interface Query {
  at_todays_prices: boolean;
  by: Dimension[];
  filter: Filter;
  fold_subagents: boolean;
  grouping: Grouping;
  percentiles: boolean;
  since: string | null;
  timezone: string | null;
  until: string | null;
  /**
   * @default null
   */
  week_start: WeekStart | null;
}
export interface Filter {
  agents: string[];
  branches: string[];
  hosts: string[];
  models: string[];
  outcomes: string[];
  projects: string[];
  providers: string[];
  purposes: string[];
  sessions: string[];
  sources: string[];
}
export interface Exploration {
  chart: Chart;
  explanation: Explanation | null;
  page: number;
  query: Query;
  revision: Count;
  row_count: number;
  rows: TableRow[];
  sources: Source[];
}
export interface Chart {
  bars: Bar[];
  interval: PeriodKind;
  measure: Measure;
  series: Series[];
  stack: Dimension;
  straddling: Figures | null;
  total: Quantity;
  totals: Figures;
  unplaced: Quantity | null;
}
export interface Bar {
  first_day: string;
  is_partial: boolean;
  last_day: string;
  start: string;
  total: Quantity;
}
export interface Quantity {
  exact: string | null;
  is_partial: boolean;
}
export interface Series {
  share: Share;
  tops: number[];
  values: Quantity[];
}
export interface Share {
  fraction: number | null;
  keys: {
    [k: string]: string | null;
  } | null;
  total: Quantity;
}
export interface Figures {
  active_days: Count;
  agents: string[];
  cache_ratio: number | null;
  cache_read: Count | null;
  cache_savings: Money[];
  cache_write: Count | null;
  calls: Count;
  cost: Cost[];
  inexact_tokens: Count;
  known_tokens: Count;
  legacy_tokens: Count;
  models: string[];
  output: Count | null;
  reasoning: Count | null;
  sessions: Count;
  span_tokens: Count;
  tokens_per_call: Percentiles | null;
  total_input: Count | null;
  total_tokens: Count | null;
  uncached_input: Count | null;
  unpriced_tokens: Count;
  unverified_tokens: Count;
}
export interface Money {
  amount: Amount;
  currency: Currency;
}
export interface Cost {
  amount: Amount;
  currency: Currency;
  is_assumed: boolean;
  is_partial: boolean;
  kind: CostKind;
}
export interface Percentiles {
  max: Count;
  p50: Count;
  p95: Count;
  p99: Count;
  sample_size: Count;
}
export interface Explanation {
  call_count: Count;
  calls: CallDetail[];
  conflicts: Count;
  duplicates_merged: Count;
  rates: RateUse[];
  revision: Count;
  sources: Source[];
  spans: SpanDetail[];
  timezone: string;
  totals: Figures;
}
export interface CallDetail {
  accuracy: Accuracy;
  agent: string;
  agent_version?: string | null;
  at: string;
  branch?: string | null;
  channel: Channel;
  currency?: Currency | null;
  duplicates: Duplicate[];
  estimate: PriceExplanation | null;
  file: string;
  id: string;
  is_verified: boolean;
  known_tokens: Count;
  line: Count;
  model?: string | null;
  offset_bytes: Count;
  outcome: Outcome;
  parent_session?: string | null;
  parser_version: number;
  price: PriceExplanation;
  project?: string | null;
  provider?: string | null;
  purpose: Purpose;
  region?: string | null;
  reported_cost: Money | null;
  service_tier?: string | null;
  session?: string | null;
  tokens: Tokens;
}
export interface Duplicate {
  file: string;
  line: Count;
  offset_bytes: Count;
  reason: Merge;
  tokens: Tokens;
}
export interface Tokens {
  cache_read: Count | null;
  cache_write: Count | null;
  cache_write_long: Count | null;
  output: Count | null;
  reasoning: Count | null;
  total_input: Count | null;
  uncached_input: Count | null;
}
export interface PriceExplanation {
  assumptions: Assumption[];
  card: Card | null;
  charges: Charge[];
  quote: Quote;
}
export interface Card {
  channel: string | null;
  currency: Currency;
  from: string | null;
  is_assumed: boolean;
  min_input: Count;
  model: string;
  rates: Rates;
  regions: {
    [k: string]: Rate;
  };
  service_tier: string | null;
  source: string;
  until: string | null;
  window: Window | null;
}
export interface Rates {
  cache_read: Rate | null;
  cache_write: Rate | null;
  cache_write_long: Rate | null;
  file_search: Rate | null;
  input: Rate | null;
  output: Rate | null;
  web_search: Rate | null;
}
export interface Charge {
  amount: Amount | null;
  count: Count;
  item: Item;
  rate: Rate | null;
}
export interface Quote {
  cost: Money | null;
  is_assumed: boolean;
  is_partial: boolean;
  priced_tokens: Count;
  unpriced: Unpriced | null;
  unpriced_tokens: Count;
}
export interface RateUse {
  assumptions: Assumption[];
  card: Card | null;
  charges: Charge[];
  known_tokens: Count;
  model: string | null;
  unpriced: Unpriced | null;
}
export interface Source {
  agent: string;
  deleted_files: Count;
  diagnostic_count: Count;
  diagnostics: Diagnostic[];
  files: Count;
  gaps: string;
  host: string | null;
  id: string | null;
  label: string | null;
  name: string;
  root: string | null;
  status: SourceStatus;
  tokens: boolean;
  updated_at: string | null;
  verified: boolean;
}
export interface Diagnostic {
  code: string;
  count: Count;
  file: string;
  help: string;
  line: Count;
  message: string;
  offset_bytes: Count;
  severity: Severity;
  slug: string;
}
export interface SpanDetail {
  accuracy: Accuracy;
  agent: string;
  agent_version?: string | null;
  branch?: string | null;
  calls: Count | null;
  channel: Channel;
  covered: Tokens | null;
  currency?: Currency | null;
  excess: Tokens;
  file?: string;
  first_at: string | null;
  is_counted: boolean;
  is_verified: boolean;
  last_at: string | null;
  line?: Count;
  model?: string | null;
  offset_bytes?: Count;
  outcome: Outcome;
  parent_session?: string | null;
  price: PriceExplanation;
  project?: string | null;
  provider?: string | null;
  purpose: Purpose;
  region?: string | null;
  service_tier?: string | null;
  session?: string | null;
  stated: Tokens | null;
}
export interface TableRow {
  days: [string, string] | null;
  figures: Figures;
  fraction: number | null;
  is_partial: boolean;
  is_span: boolean;
  keys: {
    [k: string]: string | null;
  };
  start: string | null;
}
export interface TableExport {
  format: TableFormat;
  selection: ExploreQuery;
}
export interface FilterValues {
  dimension: Dimension;
  selection: ExploreQuery;
}
export interface ProjectsPreview {
  backups: Count;
  branches: Count;
  projects: Count;
}
export interface ImportRecord {
  at: string;
  can_undo: boolean;
  id: Count;
  name: string;
}
export interface TaskStatus {
  is_enabled: boolean;
  kind: string;
  name: string;
  next_run: string | null;
  problem: string | null;
  sources: SourceRuns[];
  state: TaskState;
}
export interface SourceRuns {
  agent: string;
  error: string | null;
  last_run: string | null;
  next_run: Run | null;
  rule: Rule | null;
  scans: Count;
  watching: Watching;
}
export interface Run {
  at: string;
  trigger: Trigger;
}
export interface Rule {
  at: TimeOfDay[];
  every: Interval | null;
  watch: boolean;
}
export interface IssuedToken {
  agent: string;
  created_at: string;
  id: string;
  secret: string;
}
export interface OverviewQuery {
  chart: ChartQuery;
  last_days: number;
}
export interface Overview {
  budgets: BudgetStatus[];
  chart: Chart;
  comparisons: Comparison[];
  has_usage: boolean;
  heatmap: Heatmap;
  projects: Share[];
  revision: Count;
  since: string;
  sources: Source[];
  token_mix: TokenMix;
  until: string;
  windows: Blocks;
}
export interface BudgetStatus {
  budget: Budget;
  currency: Currency | null;
  doubts: BudgetDoubt[];
  end: string;
  forecast: Amount | null;
  is_assumed: boolean;
  last_day: string;
  limit: Amount;
  name: string;
  period: string;
  reached: number[];
  reaches_limit_at: string | null;
  start: string;
  state: BudgetState;
  used: Amount | null;
  used_percent: number | null;
}
export interface Budget {
  agent?: string | null;
  alert_at: number[] | null;
  amount?: Amount | null;
  cost?: CostKind | null;
  currency?: Currency | null;
  name?: string | null;
  period: BudgetPeriod;
  project?: string | null;
  tokens?: Count | null;
}
export interface Comparison {
  change: number | null;
  current: Quantity;
  figures: Figures;
  period: PeriodKind;
  previous: Quantity;
  since: string;
  until: string;
}
export interface Heatmap {
  active_days: Count;
  days: HeatmapDay[];
  longest_streak_days: Count;
  total: Quantity;
}
export interface HeatmapDay {
  date: string;
  level: number;
  quantity: Quantity;
}
export interface TokenMix {
  cache_read: number | null;
  cache_write: number | null;
  output: number | null;
  uncached_input: number | null;
}
export interface Blocks {
  blocks: Block[];
  limits: Limit[];
  revision: Count;
  sources: Source[];
  spans: Figures | null;
  timezone: string;
  totals: Figures;
}
export interface Block {
  active_days: Count;
  agent: string;
  agents: string[];
  cache_ratio: number | null;
  cache_read: Count | null;
  cache_savings: Money[];
  cache_write: Count | null;
  calls: Count;
  cost: Cost[];
  end: string;
  inexact_tokens: Count;
  is_active: boolean;
  is_inferred: boolean;
  known_tokens: Count;
  legacy_tokens: Count;
  models: string[];
  output: Count | null;
  pace: Pace | null;
  reasoning: Count | null;
  sessions: Count;
  span_tokens: Count;
  start: string;
  tokens_per_call: Percentiles | null;
  total_input: Count | null;
  total_tokens: Count | null;
  uncached_input: Count | null;
  unpriced_tokens: Count;
  unverified_tokens: Count;
  used_percent: number | null;
}
export interface Pace {
  cost_per_hour: Money[];
  minutes_left: Count;
  projected_cost: Money[];
  projected_tokens: Count;
  tokens_per_minute: Count;
}
export interface Limit {
  agent: string;
  at: string;
  is_current: boolean;
  name: string;
  resets_at: string | null;
  source: string;
  used_percent: number;
  window_minutes: number | null;
}
export interface CalendarChoice {
  timezone: string | null;
  week_start: WeekStart;
}
export interface Regrouping {
  apart_from_days: Loss[];
  apart_from_weeks: Loss[];
  exact: Loss;
  timezone: string;
}
export interface Loss {
  calls: Count;
  first_day: string | null;
  known_tokens: Count;
  last_day: string | null;
}
export interface Retention {
  details_days: number | null;
  summaries_days: number | null;
}
export interface RetentionPreview {
  backups: Count;
  details: Loss;
  details_since: string | null;
  retention: Retention;
  summaries: Loss;
  summaries_since: string | null;
  timezone: string;
}
export interface PriceReport {
  models: UsedModel[];
  published: PublishedPrices;
}
export interface UsedModel {
  current_card: Card | null;
  gaps: PriceGap[];
  known_tokens: Count;
  model: string | null;
  service_tier: string | null;
  unpriced_tokens: Count;
}
export interface PublishedPrices {
  age_days: Count;
  as_of: string;
  id: string;
  is_pinned: boolean;
}
export interface PriceUpdate {
  added: string[];
  changed: string[];
  differ_in_past: string[];
  is_past_replaced: boolean;
  published: PublishedPrices;
}
export interface Token {
  agent: string;
  created_at: string;
  id: string;
}
export interface SourceSwitch {
  id: string;
  is_enabled: boolean;
}
export interface AppSetup {
  agents: AgentName[];
  home: string;
  language: string;
  languages: string[];
  locale: string;
  paths: Paths;
  receiver_error: string | null;
  revision: Count;
  settings: Settings;
  timezone: string;
  today: string;
  version: string;
}
export interface AgentName {
  id: string;
  name: string;
}
export interface Paths {
  config_folder: string;
  data_folder: string;
}
export interface Settings {
  budgets: Budget[];
  desktop: DesktopSettings;
  month_start_day: number | null;
  privacy: PrivacySettings;
  schedule: ScheduleSettings;
  sources: SourceSettings;
  timezone: string | null;
  week_start: WeekStart;
}
export interface DesktopSettings {
  hidden_columns: string[] | null;
  language: string | null;
  receiver_port: number | null;
  /**
   * @default null
   */
  theme: Theme | null;
  tray: boolean;
}
export interface PrivacySettings {
  projects: boolean;
}
export interface ScheduleSettings {
  at: TimeOfDay[];
  enabled: boolean;
  /**
   * @default null
   */
  every: Interval | null;
  sources: {
    [k: string]: SourceSchedule;
  };
  watch: boolean;
}
export interface SourceSchedule {
  at: TimeOfDay[];
  enabled: boolean | null;
  /**
   * @default null
   */
  every: Interval | null;
  watch: boolean | null;
}
export interface SourceSettings {
  authorized: string[];
  disabled: string[];
  enabled: string[];
  roots: Root[];
}
export interface Root {
  agent: string;
  label: string | null;
  path: string;
}
export interface Status {
  is_enabled: boolean;
  is_paused: boolean;
  revision: Count;
  scanning: string | null;
  settings_error: string | null;
  sources: SourceRuns[];
}
export interface Storage {
  backup_bytes: Count;
  backups: Backup[];
  database_bytes: Count;
  free_bytes: Count;
  path: string;
  wal_bytes: Count;
}
export interface Telemetry {
  agent: string;
  port: number;
  secret: string;
}
export interface Setup {
  agent: string;
  place: string;
  text: string;
}
export interface Progress {
  bytes_done: Count;
  bytes_total: Count;
  files_done: Count;
  files_total: Count;
}
