import { expect } from "@playwright/test";

import { test, usual } from "./app";

test("the first run says what to do", async ({ app, page }) => {
  await app.start();
  await expect(page.getByRole("heading", { name: "No usage found yet" })).toBeVisible();
  await expect(page.getByRole("main")).not.toContainText("$0");
  await app.button("Add a folder").click();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Sources");
});

test("periods are compared with the ones before", async ({ app }) => {
  app.user.log(usual);
  await app.start();
  await expect(app.button(/^Today/)).toContainText(
    /\$1\.80.*600K Tokens.*2 Calls.*\+200%.*Yesterday: \$0\.60/s,
  );
  await expect(app.button(/^This week/)).toContainText(/\$2\.40.*\+380%.*\$0\.50/s);
  await expect(app.legend).toHaveText([/claude-sonnet-4-6\s+\$2\.70/, /claude-opus-4-6\s+\$0\.50/]);
  await expect(app.card("Five-hour window")).toContainText(/Inferred.*\$1\.80/s);
  await app.button("Tokens").click();
  await app.button("Agent").click();
  await expect(app.legend).toHaveText([/Claude Code\s+1M/]);
});

test("unpriced, partial, failed and zero all look different", async ({ app, page }) => {
  app.user.log([usual[0], { at: "2026-03-31T10:00:00Z", input: 5, model: "own-model" }]);
  app.user.write(".codex/sessions/2026/03/01/rollout-1.jsonl.zst", "not compressed");
  await app.start();
  await expect(app.button(/^Today/)).toContainText(/Unpriced.*Yesterday: \$0\.00/s);
  await expect(app.button(/^This month/)).toContainText("$0.30+");
  await expect(page.getByRole("alert")).toContainText("Could not be read, so new usage is missing: Codex");
});

test("the heatmap opens a day by keyboard", async ({ app, page }) => {
  app.user.log(usual);
  await app.start();
  const heatmap = page.getByRole("slider", { name: "Last 12 months" });
  await expect(heatmap).toBeVisible();
  for (const key of ["ArrowLeft", "ArrowLeft"]) await heatmap.press(key);
  await expect(heatmap).toHaveAttribute("aria-valuetext", "Tue, Mar 24, 2026: $0.50");
  await heatmap.press("Enter");
  await expect(app.rows).toHaveText([/opus/]);
});

test("a long import shows progress and can be cancelled", async ({ app, page }) => {
  app.user.log(usual);
  await app.start();
  await expect(app.legend).toHaveCount(2);
  await expect(page.getByRole("status")).toHaveText("Live");
  await app.emit({ progress: { files_done: 300, files_total: 1200, bytes_done: 1, bytes_total: 4 } });
  await expect(page.getByRole("status")).toContainText("Files: 300 of 1,200");
  await app.button("Cancel").click();
  await expect(page.getByRole("alert")).toContainText("the figures may be incomplete");
  await app.button("Refresh").click();
  await expect(page.getByRole("alert")).toBeHidden();
});

test("a new call appears without a click", async ({ app }) => {
  app.user.log(usual);
  await app.start();
  await expect(app.button(/^Today/)).toContainText("$1.80");
  app.user.log([{ at: "2026-03-31T14:59:00Z", input: 100_000 }]);
  await expect(app.button(/^Today/)).toContainText("$2.10");
});

test("every page fits a small window and names its controls", async ({ app, page }) => {
  app.user.log(usual);
  // What the usual window leaves at 200%, and less.
  await page.setViewportSize({ width: 480, height: 420 });
  await app.start();
  await expect(app.legend).toHaveCount(2);
  for (const [index, card] of ["Last 12 months", "Breakdown", "Found", "Prices"].entries()) {
    await page.keyboard.press(`Control+${index + 1}`);
    await expect(app.card(card)).toBeVisible();
    expect(await page.getByRole("main").evaluate((main) => main.scrollWidth - main.clientWidth)).toBe(0);
    const unnamed = /- (button|textbox|combobox|switch|checkbox|slider|meter)(?! ")/;
    expect(await page.locator("body").ariaSnapshot()).not.toMatch(unnamed);
  }
});

test("a page at rest is asked for again only while a window is open", async ({ app, page }) => {
  app.user.log(usual);
  await page.clock.install();
  await app.start();
  await expect(app.legend).toHaveCount(2);
  const asked = (command: string) => app.commands.filter((name) => name === command).length;
  const tenMinutesPass = async (setups: number) => {
    const before = asked("setup");
    await page.clock.fastForward("10:00");
    await expect.poll(() => asked("setup")).toBe(before + setups);
  };
  // The first takes up the revision of the import, and the second is for the open window alone.
  await tenMinutesPass(2);
  await tenMinutesPass(2);

  await app.open("Explore");
  await expect(app.rows).toHaveCount(4);
  const before = asked("explore");
  await tenMinutesPass(1);
  await tenMinutesPass(1);
  expect(asked("explore")).toBe(before);
});
