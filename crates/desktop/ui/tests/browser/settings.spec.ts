import { expect } from "@playwright/test";

import { test, usual } from "./app";

test("settings take effect, keep the file's comments and are restored", async ({ app, page }) => {
  app.user.log(usual);
  app.user.configure('# Mine\nweek_start = "monday"\n');
  await app.start();
  await app.open("Settings");
  await app.button("Dark").click();
  await page.getByLabel("Time zone").selectOption("Pacific/Auckland");
  await expect.poll(() => app.user.read("ledger/config.toml")).toMatch(/^# Mine\n.*Auckland/s);
  await app.start();
  await expect(page.locator("html")).toHaveAttribute("data-theme", "dark");
  await expect(page.getByText("Wed, Apr 1, 2026 · Pacific/Auckland")).toBeVisible();
  await expect(app.button(/^This month/)).toContainText("$1.80");
});

test("a wrong value is refused with its cause", async ({ app, page }) => {
  await app.start();
  await app.open("Settings");
  await page.getByLabel("Interval").fill("soon");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("alert")).toContainText("soon");
  await expect(page.getByLabel("Interval")).toHaveValue("");
});

test("broken settings show their line, and the app recovers", async ({ app, page }) => {
  app.user.configure('\ntimezone = "Mars/Base"');
  await app.start();
  await expect(page.getByRole("alert")).toContainText("config.toml:2");
  app.user.configure("");
  await app.button("Try again").click();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Overview");
});

test("a budget alerts once, also across a restart", async ({ app, page }) => {
  app.user.log(usual);
  await app.start();
  await expect(app.legend).toHaveCount(2);
  await app.open("Settings");
  await app.button("Add a budget").click();
  await page.getByLabel("Limit").fill("many");
  await app.button("Save").click();
  await expect(page.getByRole("dialog").getByRole("alert")).toBeVisible();
  await page.getByLabel("Limit").fill("3");
  await app.button("Save").click();
  await expect(page.getByRole("dialog")).toBeHidden();

  app.user.log([{ at: "2026-03-31T14:59:00Z", input: 100_000 }]);
  await expect.poll(() => app.notifications.length).toBe(1);
  await app.start();
  await expect(app.card("Budgets")).toContainText(/\$3\.50.*\$3\.00.*117%.*Over budget/s);
  await expect(page.getByRole("status")).toHaveText("Live");
  expect(app.notifications).toEqual([["Budget reached 100%: monthly", "3.20 of 3.00 USD"]]);
});

test("a price of the user's own reaches the figures", async ({ app, page }) => {
  app.user.log([{ at: "2026-03-31T10:00:00Z", input: 500_000, model: "own-model" }]);
  await app.start();
  await app.open("Settings");
  await app.button("Edit").click();
  await page
    .getByRole("dialog")
    .getByRole("textbox")
    .fill('[[card]]\nmodel = "own-model"\ninput = 7\noutput = 9');
  await app.button("Save").click();
  await app.open("Overview");
  await expect(app.button(/^Today/)).toContainText("$3.50");
});

test("a zone that cuts through a day's sum is saved only after its notice is confirmed", async ({
  app,
  page,
}) => {
  app.user.log(usual);
  app.user.configure("");
  const day = {
    date: "2026-03-10",
    agent: "claude",
    modelName: "claude-sonnet-4-6",
    inputTokens: 7000,
    outputTokens: 0,
  };
  app.user.write("report.json", JSON.stringify({ daily: [day] }));
  app.pick = app.user.path("report.json");
  await app.start();
  await expect(app.legend).toHaveCount(2);
  await app.open("Settings");
  await app.button("Choose a file").click();
  await app.button("Import").click();
  await expect(app.button("Undo import")).toBeVisible();

  const zone = page.getByRole("combobox", { name: "Time zone" });
  await zone.selectOption("Pacific/Auckland");
  await expect(page.getByRole("dialog")).toContainText(
    /regroup exactly: 5.*Mar 10\s–\s11, 2026\s*7,000 Tokens/s,
  );
  await app.button("Cancel").click();
  await expect(zone.locator("option:checked")).toHaveText("System");
  expect(app.user.read("ledger/config.toml")).toBe("");

  await zone.selectOption("Pacific/Auckland");
  await app.button("Save").click();
  await expect.poll(() => app.user.read("ledger/config.toml")).toContain("Auckland");
  await expect(zone).toHaveValue("Pacific/Auckland");
});
