import { expect } from "@playwright/test";

import { type App, test, usual } from "./app";

async function explore(app: App, calls: Parameters<App["user"]["log"]>[0] = usual) {
  app.user.log(calls);
  await app.start();
  await expect(app.button(/^Today/)).toBeVisible();
  await app.open("Explore");
  await expect(app.total).toBeVisible();
}

test("one filter drives both chart and table", async ({ app, page }) => {
  await explore(app);
  await expect(app.total).toContainText(/1,000,000\s*\$3\.20/);
  await app.button("Project").click();
  await page.getByRole("checkbox", { name: "site" }).check();
  await expect(app.legend).toHaveText([/claude-opus-4-6\s*\$0\.50/]);
  await expect(app.rows).toHaveText([/Mar 24, 2026.*100,000\s*\$0\.50/s]);
});

test("a day leads to its sessions, their calls and an explanation, and back", async ({ app, page }) => {
  await explore(app);
  await app.button("Tue, Mar 31, 2026").click();
  await app.button("today").click();
  await expect(app.rows).toHaveCount(2);
  await expect(app.card("How this adds up")).toContainText(/600,000\s*\$3\.00 per million\s*\$1\.80/);
  await app.button(/2:30:00/).click();
  await expect(page.getByRole("dialog")).toContainText(
    /today\.jsonl:2.*450,000\s*\$3\.00 per million\s*\$1\.35/s,
  );
  await page.keyboard.press("Escape");
  await app.button("Back").click();
  await app.button("Back").click();
  await expect(app.rows).toHaveCount(4);
});

test("dragging and the keyboard both select a range", async ({ app, page }) => {
  await explore(app);
  const bars = await page.locator(".u-over").boundingBox();
  if (!bars) throw new Error("the chart was not drawn");
  const middleOf = (day: number) => bars.x + (bars.width * (day - 1.5)) / 30;
  await page.mouse.move(middleOf(20), bars.y + 50);
  await page.mouse.down();
  await page.mouse.move(middleOf(30), bars.y + 50, { steps: 4 });
  await page.mouse.up();
  await expect(page.getByLabel("First day")).toHaveValue("2026-03-20");
  await expect(app.rows).toHaveText([/Mar 30/, /Mar 24/]);

  await page.mouse.move(0, 0);
  for (const key of ["End", "Shift+ArrowLeft", "Shift+ArrowLeft", "Enter"])
    await page.getByRole("slider").press(key);
  await expect(page.getByLabel("First day")).toHaveValue("2026-03-28");
  await expect(app.rows).toHaveText([/Mar 30/]);
});

test("tables sort and page, and remember hidden columns", async ({ app, page }) => {
  await explore(
    app,
    Array.from({ length: 30 }, (_, n) => ({
      at: "2026-03-30T10:00:00Z",
      input: n + 1,
      project: `p${n + 1}`,
    })),
  );
  await page.getByLabel("Group by").selectOption("Project");
  await expect(app.rows.first()).toContainText("p30");
  await app.button("Next page").click();
  await expect(app.rows).toHaveText([/p5/, /p4/, /p3/, /p2/, /p1/]);
  await page.getByRole("columnheader", { name: "Cost" }).getByRole("button").click();
  await expect(app.rows.first()).toContainText(/p1\D.*\$0\.000003/s);

  await app.button("Columns").click();
  await page.getByRole("checkbox", { name: "Output" }).click();
  await expect(page.getByRole("columnheader", { name: "Output" })).toBeHidden();
  await app.start();
  await app.open("Explore");
  await expect(app.total).toContainText("465");
  await expect(page.getByRole("columnheader", { name: "Output" })).toBeHidden();
});

test("integers above 2^53 keep every digit", async ({ app }) => {
  await explore(
    app,
    [1n, 2n ** 52n, 2n ** 52n].map((input) => ({ at: "2026-03-30T10:00:00Z", input })),
  );
  await expect(app.total).toContainText("9,007,199,254,740,993");
});

test("logged names are shown as text", async ({ app, page }) => {
  const model = "<b>bold</b> & {tokens}";
  await explore(app, [{ at: "2026-03-30T10:00:00Z", input: 1, model }]);
  await page.getByLabel("Group by").selectOption("Model");
  await expect(app.rows).toContainText([model]);
  await expect(app.legend).toContainText([model]);
});

test("a range that ends before it starts shows the cause and no figures", async ({ app, page }) => {
  await explore(app);
  await page.getByLabel("Range", { exact: true }).selectOption("Custom");
  await page.getByLabel("First day").fill("2026-04-02");
  await expect(page.getByRole("alert")).toContainText("starts on 2026-04-02, after it ends");
  await expect(app.total).toBeHidden();
});
