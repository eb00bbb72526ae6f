import { existsSync } from "node:fs";

import { expect } from "@playwright/test";

import { test } from "./driver";

const daysAgo = (days: number) => new Date(Date.now() - days * 86_400_000).toISOString();
const recent = [
  { at: daysAgo(1), input: 123_457 },
  { at: daysAgo(3), input: 76_543, model: "claude-opus-4-6" },
  { at: daysAgo(3), input: 11 },
];

interface Figures {
  period: string;
  known_tokens: number;
  cost: { amount: string }[];
}
const cost = (figures: Figures) => figures.cost[0].amount;

test("charts and tables show the command line's figures", async ({ desktop }) => {
  for (const name of ["claude/2.1.358-subagents", "codex/counter-reset"]) desktop.user.addFixture(name);
  desktop.user.log(recent);
  await desktop.drive();
  // The command line collects at the same time.
  const daily = JSON.parse(desktop.cli("daily", "--json"));
  const byModel: { rows: Figures[] } = JSON.parse(desktop.cli("daily", "--json", "--by", "model"));
  const rows: Figures[] = daily.rows.toReversed();

  await desktop.click("Explore");
  const press = (key: string) =>
    desktop.evaluate(
      `document.querySelector("[role=slider]")?.dispatchEvent(new KeyboardEvent("keydown", { key: "${key}", bubbles: true }))`,
    );
  const threeDaysAgo = (row: Figures) => row.period === recent[1].at.slice(0, 10);
  const bar = [...byModel.rows, ...rows].filter(threeDaysAgo).map(cost).sort();
  expect(bar).toHaveLength(3);
  await expect(async () => {
    for (const key of ["End", "ArrowLeft", "ArrowLeft", "ArrowLeft"]) await press(key);
    expect((await desktop.figures("[role=tooltip] data")).sort()).toEqual(bar);
  }).toPass({ timeout: 30_000 });

  await desktop.evaluate(`((range) => {
    range.value = "all";
    range.dispatchEvent(new Event("change"));
  })(document.querySelector("select[aria-label=Range]"))`);
  await expect.poll(() => desktop.figures("tbody td:nth-last-child(2) data")).toEqual(rows.map(cost));
  expect(await desktop.figures("tbody td:nth-last-child(3) data")).toEqual(
    rows.map((row) => String(row.known_tokens)),
  );
  expect(await desktop.figures("tfoot td:nth-last-child(2) data")).toEqual([cost(daily.totals)]);
});

test("a refresh picks up an appended call, exact above 2^53", async ({ desktop }) => {
  desktop.user.configure("[schedule]\nenabled = false");
  desktop.user.log([{ at: daysAgo(1), input: 2n ** 52n }]);
  await desktop.drive();
  await desktop.click("Explore");
  const tokens = () => desktop.figures("tfoot td:nth-last-child(3) data");
  await desktop.click("Refresh");
  await expect.poll(tokens).toEqual(["4503599627370496"]);
  desktop.user.log([{ at: daysAgo(1), input: 2n ** 52n + 1n }]);
  await desktop.click("Refresh");
  await expect.poll(tokens).toEqual(["9007199254740993"]);
});

test("an export through the system dialog is the command line's CSV", async ({ desktop }) => {
  desktop.user.log(recent);
  const expected = desktop.cli("daily", "--csv");
  await desktop.drive();
  for (const button of ["Explore", "Export", "CSV"]) await desktop.click(button);
  await expect.poll(() => desktop.windows().length).toBe(2);
  const path = desktop.user.path("table.csv");
  await expect(() => {
    desktop.run("xdotool", "key", "ctrl+a", "type", path);
    desktop.run("xdotool", "key", "Return");
    return expect.poll(() => existsSync(path), { timeout: 5_000 }).toBe(true);
  }).toPass();
  expect(desktop.user.read("table.csv")).toBe(expected);
});

test("it starts on a system with no language", async ({ desktop }) => {
  desktop.user.environment.LANG = "C.UTF-8";
  await desktop.drive();
  await expect.poll(() => desktop.evaluate("document.body.innerText")).toContain("No usage found yet");
});

test("the page has no permission beyond its own commands", async ({ desktop }) => {
  await desktop.drive();
  await desktop.click("Sources");
  const script = `window.__TAURI_INTERNALS__.invoke("plugin:dialog|open", {}).catch(String).then(arguments[0])`;
  expect(await desktop.request("POST", "/execute/async", { script, args: [] })).toContain("not allowed");
  const inline = `(document.body.append(Object.assign(document.createElement("script"), { text: "window.ran = 1" })), window.ran)`;
  expect(await desktop.evaluate(inline)).toBeNull();
});
