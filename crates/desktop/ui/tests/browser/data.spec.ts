import { existsSync } from "node:fs";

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

test("a package goes to another ledger after a preview, and a backup is made", async ({ app, page }) => {
  app.user.log(usual);
  await app.start();
  await expect(app.legend).toHaveCount(2);
  await app.open("Settings");
  await app.button("Back up").click();
  await expect(page.getByText(/Saved ~.ledger.backups/)).toBeVisible();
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
});
