import { expect } from "@playwright/test";

import { freePort } from "../user";
import { test, usual } from "./app";

test("a source shows its state and diagnostics", async ({ app, page }) => {
  app.user.addFixture("claude/damaged-lines");
  await app.start();
  await app.open("Sources");
  const source = page.getByRole("listitem", { name: "Claude Code" });
  await expect(source).toContainText("Partly read");
  await source.getByRole("button").click();
  await expect(source).toContainText(/Last scan.*Known gaps.*\.jsonl:\d+/s);
});

test("a disabled source keeps its figures and gains no more", async ({ app, page }) => {
  app.user.log(usual);
  await app.start();
  await expect(app.legend).toHaveCount(2);
  await app.open("Sources");
  await page.getByRole("switch", { name: "Read Claude Code" }).click();
  await expect(page.getByRole("listitem", { name: "Claude Code" })).toContainText("Off");
  app.user.log([{ at: "2026-03-31T14:59:00Z", input: 900_000 }]);

  app.user.log([{ at: "2026-03-31T14:59:00Z", input: 100_000, session: "work" }], "work");
  app.pick = app.user.path("work");
  await app.button("Add a folder").click();
  await expect(page.getByRole("listitem", { name: "Claude Code" })).toHaveCount(2);
  await app.open("Overview");
  await expect(app.button(/^Today/)).toContainText("$2.10");
});

test("telemetry is received with the token shown, until it is revoked", async ({ app, page }) => {
  const port = await freePort();
  app.user.configure(`[desktop]\nreceiver_port = ${port}`);
  await app.start();
  await app.open("Sources");
  await app.button("Connect").click();
  const instructions = await page.getByRole("dialog").locator("pre").innerText();
  expect(instructions).toContain(`http://127.0.0.1:${port}`);
  const headers = {
    "Content-Type": "application/json",
    Authorization: instructions.match(/Bearer [^"]+/)?.[0] ?? "",
  };
  const send = async () =>
    (await fetch(`http://127.0.0.1:${port}/v1/logs`, { method: "POST", headers, body: "{}" })).status;
  expect(await send()).toBe(200);

  await app.button("Close").click();
  await expect(page.getByRole("main")).not.toContainText("Bearer");
  await app.button(/^Remove/).click();
  await expect.poll(send).toBe(401);
  await page.getByRole("switch", { name: "Receive while the app runs" }).click();
  await expect(() => expect(send()).rejects.toThrow()).toPass();
});
