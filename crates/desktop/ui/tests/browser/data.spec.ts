import { existsSync, readdirSync, rmSync } from "node:fs";

import { expect } from "@playwright/test";

import { test, usual } from "./app";

test("retention deletes only after its preview is confirmed", async ({ app, page }) => {
  app.user.log(usual);
  await app.start();
  await expect(app.legend).toHaveCount(2);
  for (const [choice, month] of [
    ["Cancel", "$3.20"],
    ["Delete permanently", "$2.90"],
  ]) {
    await app.open("Settings");
    await page.getByLabel("Days to keep summaries").fill("10");
    await app.button("Preview").click();
    await expect(page.getByRole("dialog")).toContainText(
      "Tokens before Mar 22, 2026 that leave all totals: 100,000",
    );
    await app.button(choice).click();
    await app.open("Overview");
    await expect(app.button(/^This month/)).toContainText(month);
  }
});

test("a package goes to another ledger after a preview, and its import is undone", async ({ app, page }) => {
  app.user.log(usual);
  await app.start();
  await expect(app.legend).toHaveCount(2);
  await app.open("Settings");
  app.pick = app.user.path("usage.package");
  await app.button("Calls").click();
  await expect.poll(() => existsSync(app.user.path("usage.package"))).toBe(true);

  Object.assign(app.user.environment, {
    HOME: app.user.path("other"),
    TOKLEDGER_HOME: app.user.path("other/ledger"),
  });
  await app.start();
  await app.open("Settings");
  await app.button("Choose a file").click();
  await expect(page.getByRole("dialog")).toContainText(/New records\s*5.*1,000,000/s);
  await app.button("Import").click();
  await app.open("Overview");
  await expect(app.button(/^This month/)).toContainText("$3.20");

  await app.open("Settings");
  await app.button("Undo import").click();
  await expect(page.getByRole("dialog")).toContainText(/Calls\s*-5\s*Tokens\s*-1,000,000/);
  await page.getByRole("dialog").getByRole("button", { name: "Undo import" }).click();
  await app.open("Overview");
  await expect(page.getByText("No usage found yet")).toBeVisible();
});

test("a backup is restored only after its preview is confirmed, also over a damaged ledger", async ({
  app,
  page,
}) => {
  app.user.log(usual);
  await app.start();
  await expect(app.legend).toHaveCount(2);
  await app.open("Settings");
  await app.button("Back up").click();
  await expect(page.getByText(/Saved ~.ledger.backups/)).toBeVisible();
  app.pick = app.user.path(`ledger/backups/${readdirSync(app.user.path("ledger/backups"))[0]}`);
  app.user.log([{ at: "2026-03-31T14:59:00Z", input: 100_000 }]);
  await app.open("Overview");
  await expect(app.button(/^This month/)).toContainText("$3.50");
  rmSync(app.user.path(".claude"), { recursive: true });

  for (const [choice, month] of [
    ["Cancel", "$3.50"],
    ["Replace the ledger", "$3.20"],
  ]) {
    await app.open("Settings");
    await app.button("Restore a backup").click();
    await expect(page.getByRole("dialog")).toContainText(/Calls now\s*6\s*Calls afterwards\s*5/);
    await app.button(choice).click();
    await app.open("Overview");
    await expect(app.button(/^This month/)).toContainText(month);
  }

  await app.stop();
  rmSync(app.user.path("ledger/ledger.db-wal"), { force: true });
  app.user.write("ledger/ledger.db", "damaged ".repeat(1000));
  await app.start();
  await app.button("Restore a backup").click();
  await expect(page.getByRole("dialog")).toContainText(/Calls now\s*Unknown/);
  await app.button("Replace the ledger").click();
  await expect(app.button(/^This month/)).toContainText("$3.20");
});

test("turning projects off keeps the old ones, and forgetting them keeps the usage", async ({
  app,
  page,
}) => {
  app.user.log(usual);
  await app.start();
  await expect(app.legend).toHaveCount(2);
  await app.open("Settings");
  await page.getByRole("switch", { name: "Collect projects" }).click();
  await expect(page.getByRole("switch", { name: "Collect projects" })).not.toBeChecked();
  await app.start();
  app.user.log([{ at: "2026-03-31T14:59:00Z", input: 100_000, session: "new", project: "secret" }]);
  await expect(app.button(/^This month/)).toContainText("$3.50");
  await expect(page.getByRole("main")).toContainText("site");
  await expect(page.getByRole("main")).not.toContainText("secret");

  await app.open("Settings");
  await app.button("Forget").click();
  await expect(page.getByRole("dialog")).toContainText(/Projects\s*2/);
  await app.button("Delete permanently").click();
  await app.open("Overview");
  await expect(app.button(/^This month/)).toContainText("$3.50");
  await expect(page.getByRole("main")).not.toContainText("site");
});
