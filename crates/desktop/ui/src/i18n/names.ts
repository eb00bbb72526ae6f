import type { Budget, Dimension, Keys, Measure, Share } from "../ipc/types";
import { app } from "../state/app.svelte";
import { t } from "./text.svelte";

const words = ["main", "subagent", "auxiliary", "completed", "failed", "cancelled"] as const;

/** How a value of a dimension reads on screen. A project goes by the last part of its path. */
export function valueName(dimension: Dimension, value: string | null | undefined): string {
  if (value === null || value === undefined) return t("value.unknown");
  if (dimension === "agent") return app.agentName(value);
  if (dimension === "project") return value.split(/[/\\]/).findLast(Boolean) ?? value;
  const word = words.find((word) => word === value);
  return word && (dimension === "purpose" || dimension === "outcome") ? t(`word.${word}`) : value;
}

/** Everything that identifies a row or a series, as logged. */
export function fullName(keys: Keys): string {
  return Object.values(keys).filter(Boolean).join(" · ");
}

/** A name for each share; namesakes, such as one model at two providers, are spelt out. */
export function shareNames(dimension: Dimension, shares: Share[]): string[] {
  const names = shares.map(({ keys }) => (keys ? valueName(dimension, keys[dimension]) : t("chart.other")));
  return names.map((name, index) => {
    const keys = shares[index]?.keys;
    return (keys && names.indexOf(name) !== names.lastIndexOf(name) && fullName(keys)) || name;
  });
}

export function measureName(measure: Measure): string {
  return measure.unit === "cost"
    ? `${t(`cost.${measure.kind}`)} (${measure.currency})`
    : t(`figure.${measure.unit}`);
}

export function budgetName({ name, period, agent, project }: Budget): string {
  const parts = [
    t(`budget.${period}`),
    agent && app.agentName(agent),
    project && valueName("project", project),
  ];
  return name ?? parts.filter(Boolean).join(" · ");
}

export function budgetMeasure({ tokens, cost, currency }: Budget): Measure {
  return tokens
    ? { unit: "tokens" }
    : { unit: "cost", kind: cost ?? "reference", currency: currency ?? "USD" };
}

/** A path with `~` for the home folder, which keeps the user's name out of screenshots. */
export function homePath(path: string): string {
  const home = app.setup?.home;
  return home && path.startsWith(home) && /^[/\\]/.test(path.slice(home.length))
    ? `~${path.slice(home.length)}`
    : path;
}
