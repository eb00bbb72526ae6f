import { spawnSync } from "node:child_process";
import { once } from "node:events";

import { expect } from "@playwright/test";

import { type Desktop, program, test } from "./driver";

/** Returns once the UI has had the log read, so the settings are in force. */
async function start(desktop: Desktop) {
  const calls = () => JSON.parse(desktop.cli("daily", "--json", "--no-collect")).totals.calls;
  const before = calls();
  desktop.user.log([{ at: new Date().toISOString(), input: 1000 }]);
  const app = desktop.spawn(program);
  await expect.poll(calls, { timeout: 60_000 }).toBe(before + 1);
  return app;
}

const close = (desktop: Desktop) => desktop.run("wmctrl", "-F", "-c", "tokledger");

test("closing the window ends the process, and its size is restored", async ({ desktop }) => {
  const app = await start(desktop);
  desktop.run("wmctrl", "-F", "-r", "tokledger", "-e", "0,-1,-1,900,640");
  await expect.poll(() => desktop.windows()).toEqual(["900x640 tokledger"]);
  close(desktop);
  expect(await once(app, "exit")).toEqual([0, null]);
  await start(desktop);
  expect(desktop.windows()).toEqual(["900x640 tokledger"]);
});

test("it collects with no network socket open, and leaves no process behind", async ({ desktop }) => {
  const app = await start(desktop);
  const processes = () =>
    spawnSync("pgrep", ["--pgroup", String(app.pid), "--runstates", "R,S,D"], {
      encoding: "utf8",
    }).stdout.match(/\d+/g) ?? [];
  expect(processes().length, "the app and the web view's own").toBeGreaterThan(1);
  const sockets = desktop.run("ss", "--all", "--numeric", "--processes", "--tcp", "--udp");
  for (const id of processes()) expect(sockets).not.toContain(`pid=${id},`);
  close(desktop);
  await expect.poll(processes).toEqual([]);
});

test("with the tray it stays, and a second start shows it again", async ({ desktop }) => {
  delete desktop.user.environment.TOKLEDGER_HOME;
  desktop.user.write(".config/tokledger/config.toml", "[desktop]\ntray = true");
  const app = await start(desktop);
  close(desktop);
  await expect.poll(() => desktop.windows()).toEqual([]);
  expect(await once(desktop.spawn(program), "exit")).toEqual([0, null]);
  await expect.poll(() => desktop.windows().length).toBe(1);
  expect(app.exitCode).toBeNull();
});

test("a budget alert is one native notification, across restarts", async ({ desktop }) => {
  desktop.user.configure('[[budgets]]\nperiod = "month"\ntokens = 500');
  let heard = "";
  desktop.spawn("dbus-monitor", "member=Notify").stdout?.on("data", (text) => (heard += text));
  const alerts = () => heard.match(/Budget reached.*"/g);
  for (let run = 0; run < 2; run++) {
    const app = await start(desktop);
    await expect.poll(alerts).toEqual(['Budget reached 100%: monthly"']);
    close(desktop);
    await once(app, "exit");
  }
  expect(alerts()).toHaveLength(1);
});
