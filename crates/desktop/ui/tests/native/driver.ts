// Drives the built app through tauri-driver, with real IPC and SQLite.

import { type ChildProcess, execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";

import { test as base, expect } from "@playwright/test";

import { built } from "../../scripts/built.js";
import { freePort, User } from "../user";

/** Set DESKTOP_PROGRAM to test an installed package. */
export const program = process.env.DESKTOP_PROGRAM ?? built("tokledger-desktop");

export class Desktop {
  readonly user = new User();
  #children: ChildProcess[] = [];
  #url = "";

  get #options() {
    const { PATH, DISPLAY, XAUTHORITY, DBUS_SESSION_BUS_ADDRESS } = process.env;
    return {
      env: {
        PATH,
        DISPLAY,
        XAUTHORITY,
        DBUS_SESSION_BUS_ADDRESS,
        NO_AT_BRIDGE: "1",
        DBUS_SYSTEM_BUS_ADDRESS: DBUS_SESSION_BUS_ADDRESS,
        ...this.user.environment,
      },
    };
  }

  /** Starts a program as the scratch user. It is stopped with the test. */
  spawn(command: string, ...parameters: string[]): ChildProcess {
    const child = spawn(command, parameters, {
      ...this.#options,
      stdio: ["ignore", "pipe", "ignore"],
      detached: true,
    });
    this.#children.push(child);
    return child;
  }

  run(command: string, ...parameters: string[]): string {
    return execFileSync(command, parameters, {
      ...this.#options,
      encoding: "utf8",
      stdio: ["ignore", "pipe", "ignore"],
    });
  }

  cli(...parameters: string[]): string {
    return this.run(built("tokledger"), ...parameters);
  }

  /** The size and title of each window on screen. */
  windows(): string[] {
    const lines = spawnSync("wmctrl", ["-lG"], { encoding: "utf8" }).stdout.split("\n").filter(Boolean);
    return lines
      .map((line) => line.split(/\s+/))
      .map((fields) => `${fields[4]}x${fields[5]} ${fields.slice(7).join(" ")}`);
  }

  async drive() {
    const [port, nativePort] = [await freePort(), await freePort()];
    this.spawn("tauri-driver", "--port", String(port), "--native-port", String(nativePort));
    this.#url = `http://127.0.0.1:${port}`;
    await expect(() => this.request("GET", "/status")).toPass();
    const capabilities = { alwaysMatch: { "tauri:options": { application: program } } };
    this.#url += `/session/${(await this.request("POST", "/session", { capabilities })).sessionId}`;
  }

  async request(method: string, path: string, body?: unknown) {
    const response = await fetch(this.#url + path, { method, body: JSON.stringify(body) });
    const { value } = await response.json();
    if (!response.ok) throw new Error(`${value.error}: ${value.message}`);
    return value;
  }

  evaluate(expression: string) {
    return this.request("POST", "/execute/sync", { script: `return ${expression}`, args: [] });
  }

  /** The exact value of each figure that a selector finds. */
  figures(selector: string): Promise<string[]> {
    return this.evaluate(
      `[...document.querySelectorAll(${JSON.stringify(selector)})].map((data) => data.value)`,
    );
  }

  async click(text: string) {
    await expect(async () => {
      const found = await this.request("POST", "/element", {
        using: "xpath",
        value: `//button[normalize-space()="${text}"]`,
      });
      await this.request("POST", `/element/${Object.values(found)[0]}/click`, {});
    }).toPass({ timeout: 30_000 });
  }

  async stop() {
    for (const child of this.#children.reverse()) {
      if (child.pid && child.exitCode === null && child.signalCode === null) {
        process.kill(-child.pid);
        await once(child, "exit");
      }
    }
    this.user.remove();
  }
}

export const test = base.extend<{ desktop: Desktop }>({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
  desktop: async ({}, use) => {
    const desktop = new Desktop();
    desktop.spawn("openbox");
    await expect(() => desktop.run("wmctrl", "-m")).toPass();
    await use(desktop);
    await desktop.stop();
  },
});
