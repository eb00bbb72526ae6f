// Counts and amounts reach `Intl` as decimal strings, which it formats without passing through a float.

import type { Bar, Count, Measure, Money, PeriodKind } from "../ipc/types";
import { formats } from "./text.svelte";

const numberFormats = new Map<string, Intl.NumberFormat>();
const dateFormats = new Map<string, Intl.DateTimeFormat>();

/** Making a format costs a hundred times as much as using one. */
function cached<F, O>(made: Map<string, F>, Format: new (locale: string, options: O) => F, options: O): F {
  const key = formats().locale + JSON.stringify(options);
  const format = made.get(key) ?? new Format(formats().locale, options);
  made.set(key, format);
  return format;
}

function number(value: Count, options: Intl.NumberFormatOptions): string {
  return cached(numberFormats, Intl.NumberFormat, options).format(value as Intl.StringNumericLiteral);
}

export const count = (value: Count) => number(value, {});

export const difference = (value: Count) => number(value, { signDisplay: "exceptZero" });

export const compact = (value: Count) => number(value, { notation: "compact", maximumSignificantDigits: 3 });

export const percent = (fraction: number) => number(fraction, { style: "percent", minimumFractionDigits: 1 });

/** For a figure that the library already gives in percent. */
export const percentage = (value: number) =>
  number(value, { style: "unit", unit: "percent", maximumFractionDigits: 0 });

export const change = (fraction: number) => number(fraction, { style: "percent", signDisplay: "exceptZero" });

/** In cents; an amount under a cent keeps two digits, so that it never reads as zero. */
export function money({ amount, currency }: Money): string {
  const isTiny = /^-?0\.00\d*[1-9]/.test(amount);
  return number(amount, { style: "currency", currency, ...(isTiny && { maximumSignificantDigits: 2 }) });
}

export const exactMoney = ({ amount, currency }: Money) =>
  number(amount, { style: "currency", currency, maximumFractionDigits: 15 });

export function measured(value: string, measure: Measure, length: "short" | "full" | "exact"): string {
  if (measure.unit !== "cost") return length === "short" ? compact(value) : count(value);
  return (length === "exact" ? exactMoney : money)({ amount: value, currency: measure.currency });
}

export function axisValue(value: number, measure: Measure): string {
  const unit = measure.unit === "cost" && { style: "currency" as const, currency: measure.currency };
  return number(value, { ...unit, notation: "compact", maximumSignificantDigits: 3 });
}

export function bytes(size: Count): string {
  return number(Number(size) / 1e6, { style: "unit", unit: "megabyte", maximumFractionDigits: 1 });
}

export function duration(minutes: number): string {
  const units = [
    ["day", 24 * 60],
    ["hour", 60],
  ] as const;
  const [unit, length] = units.find(([, length]) => minutes % length === 0) ?? ["minute", 1];
  return number(minutes / length, { style: "unit", unit, unitDisplay: "long" });
}

/** Local days arrive as plain dates, which no zone may shift. */
function days(first: string, last: string, options: Intl.DateTimeFormatOptions): string {
  const format = cached(dateFormats, Intl.DateTimeFormat, { ...options, timeZone: "UTC" });
  return first === last
    ? format.format(new Date(first))
    : format.formatRange(new Date(first), new Date(last));
}

export const dayRange = (first: string, last: string) => days(first, last, { dateStyle: "medium" });
export const day = (date: string) =>
  days(date, date, { weekday: "short", year: "numeric", month: "short", day: "numeric" });
export const dayPart = (date: string, options: Intl.DateTimeFormatOptions) => days(date, date, options);

function instant(at: string, options: Intl.DateTimeFormatOptions): string {
  const { timeZone } = formats();
  try {
    return cached(dateFormats, Intl.DateTimeFormat, { ...options, timeZone }).format(new Date(at));
  } catch {
    // The web view may not know the zone, so the time names the one that it is in.
    return at;
  }
}

export const time = (at: string) => instant(at, { timeStyle: "short" });
export const dateTime = (at: string) => instant(at, { dateStyle: "medium", timeStyle: "short" });
export const preciseTime = (at: string) => instant(at, { dateStyle: "medium", timeStyle: "medium" });

export function period(kind: PeriodKind, start: string, first: string, last: string): string {
  if (kind === "hour") return dateTime(start);
  return kind === "day" ? day(first) : dayRange(first, last);
}

export function tick(kind: PeriodKind, bar: Bar): string {
  if (kind === "hour") return time(bar.start);
  return dayPart(bar.first_day, { month: "short", [kind === "month" ? "year" : "day"]: "numeric" });
}
