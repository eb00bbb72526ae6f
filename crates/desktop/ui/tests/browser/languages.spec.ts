import { readdirSync, readFileSync } from "node:fs";

import { expect } from "@playwright/test";

import { test, usual } from "./app";

const folder = new URL("../../../locales/", import.meta.url);

function placeholders(file: string) {
  const texts: Record<string, string> = JSON.parse(readFileSync(new URL(file, folder), "utf8"));
  return Object.entries(texts).map(([key, text]) => [
    key,
    text !== "",
    (text.match(/\{.*?\}/g) ?? []).sort(),
  ]);
}

test("every catalogue has the keys and placeholders of the English one", () => {
  expect(readdirSync(folder)).toHaveLength(10);
  for (const file of readdirSync(folder)) expect(placeholders(file), file).toEqual(placeholders("en.json"));
});

test("the language follows the system, and switches at once", async ({ app, page }) => {
  app.user.log(usual);
  app.user.environment.LANG = "de_DE.UTF-8";
  await app.start();
  await expect(app.button(/^Heute/)).toContainText("1,80 $");
  await app.open("Einstellungen");
  await page.getByLabel("Sprache").selectOption("日本語");
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("設定");
  await expect(page.locator("html")).toHaveAttribute("lang", "ja");
  await page.keyboard.press("Control+1");
  await expect(app.button(/^今日/)).toContainText("60万");
});

test("a missing text falls back to English", async ({ app, page }) => {
  app.user.configure('[desktop]\nlanguage = "fr"');
  const body = 'export default { "page.settings": "Réglages" }';
  await page.route("**/assets/fr-*.js", (route) => route.fulfill({ body, contentType: "text/javascript" }));
  await app.start();
  await expect(page.getByRole("navigation").getByRole("button")).toHaveText([
    "Overview",
    "Explore",
    "Sources",
    "Réglages",
  ]);
});

test("figures and exports are the same in every language", async ({ app, page }) => {
  app.user.log(usual);
  const seen = [];
  for (const [language, action] of [
    ["en", "Export"],
    ["ru", "Экспорт"],
  ]) {
    app.user.configure(`[desktop]\nlanguage = "${language}"`);
    await app.start();
    await page.getByRole("navigation").getByRole("button").nth(1).click();
    await expect(app.rows).toHaveCount(4);
    app.pick = app.user.path(`${language}.csv`);
    await app.button(action).click();
    await app.button("CSV").click();
    await expect(page.getByText(app.pick)).toBeVisible();
    const figures = await page
      .locator("data")
      .evaluateAll((all) => all.map((data) => data.getAttribute("value")));
    seen.push({ figures, csv: app.user.read(`${language}.csv`) });
  }
  expect(seen[0].csv).toContain(",600000,1,1,0,0,1.8\n");
  expect(seen[1]).toEqual(seen[0]);
});
