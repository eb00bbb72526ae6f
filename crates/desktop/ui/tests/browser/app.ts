// The built UI in Chromium, under the app's content security policy. Tauri's IPC is simulated by a pipe to the
// `headless` example, so the answers are the library's own.

import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

import { test as base, expect, type Page } from "@playwright/test";

import { built } from "../../scripts/built.js";
import { User } from "../user";

const config = JSON.parse(readFileSync(new URL("../../../tauri.conf.json", import.meta.url), "utf8"));

/** A Tuesday. */
export const now = "2026-03-31T15:00:00Z";

export class App {
  /** What the user chooses in the next system dialog. */
  pick: string | null = null;
  readonly notifications: string[][] = [];
  readonly commands: string[] = [];
  #backend?: ChildProcess;
  #waiting = new Map<number, (reply: unknown) => void>();

  constructor(
    readonly page: Page,
    readonly user: User,
  ) {}

  async install() {
    await this.page.route("**/*", (route) => {
      const { host, pathname } = new URL(route.request().url());
      expect(host, "the app works offline").toBe("tauri.localhost");
      const path = fileURLToPath(
        new URL(`../../dist${pathname === "/" ? "/index.html" : pathname}`, import.meta.url),
      );
      return route.fulfill({ path, headers: { "Content-Security-Policy": config.app.security.csp } });
    });
    await this.page.exposeFunction("send", (command: string, input: unknown) => {
      const id = this.commands.push(command);
      this.#backend?.stdin?.write(`${JSON.stringify({ id, command, input, pick: this.pick })}\n`);
      return new Promise((resolve) => this.#waiting.set(id, resolve));
    });
    await this.page.addInitScript(`window.__TAURI_INTERNALS__ = {
      transformCallback: (callback) => void (window.hear = callback),
      async invoke(command, { input }) {
        if (command === "plugin:event|listen") return 0;
        const reply = await window.send(command, input);
        if ("error" in reply) throw reply.error;
        return reply.output;
      },
    }`);
  }

  /** Starts the app, or starts it again. */
  async start() {
    await this.stop();
    // A stand-in, so that no test reaches the real service manager.
    this.user.write("bin/systemctl", "#!/bin/sh\necho LoadState=not-found\n");
    chmodSync(this.user.path("bin/systemctl"), 0o755);
    const env = { NOW: now, PATH: this.user.path("bin"), ...this.user.environment };
    const backend = (this.#backend = spawn(built("examples/headless"), {
      env,
      stdio: ["pipe", "pipe", "inherit"],
    }));
    createInterface(backend.stdout).on("line", (line) => {
      // A backend that was stopped may leave half a line.
      if (backend.killed) return;
      const message = JSON.parse(line);
      if (message.activity) this.emit(message.activity).catch(() => undefined);
      else if (message.notification) this.notifications.push(message.notification);
      else this.#waiting.get(message.id)?.(message);
    });
    await this.page.goto("http://tauri.localhost/");
  }

  async emit(activity: unknown) {
    await this.page.evaluate(`window.hear({ payload: ${JSON.stringify(activity)} })`);
  }

  async stop() {
    const backend = this.#backend;
    this.#backend = undefined;
    if (backend?.kill()) await once(backend, "exit");
  }

  button(name: string | RegExp) {
    return this.page.getByRole("button", { name, exact: true });
  }

  card(name: string) {
    return this.page.getByRole("region", { name, exact: true });
  }

  async open(page: string) {
    await this.page.getByRole("navigation").getByRole("button", { name: page }).click();
  }

  get rows() {
    return this.page.getByRole("table").first().locator("tbody tr");
  }

  get total() {
    return this.page.locator("tfoot tr");
  }

  get legend() {
    return this.page.getByRole("list", { name: "Legend" }).getByRole("listitem");
  }
}

export const test = base.extend<{ app: App }>({
  app: async ({ page }, use) => {
    const errors: string[] = [];
    page.on("pageerror", (error) => errors.push(String(error)));
    page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
    const app = new App(page, new User());
    await app.install();
    await use(app);
    await app.stop();
    app.user.remove();
    expect(errors).toEqual([]);
  },
});

/** Five calls on four days: 1,000,000 tokens, $3.20. Opus 4.6 costs $5 for a million. */
export const usual = [
  { at: "2026-03-02T10:00:00Z", input: 100_000, session: "old" },
  { at: "2026-03-24T10:00:00Z", input: 100_000, session: "opus", model: "claude-opus-4-6", project: "site" },
  { at: "2026-03-30T10:00:00Z", input: 200_000, session: "recent" },
  { at: "2026-03-31T14:00:00Z", input: 150_000, session: "today" },
  { at: "2026-03-31T14:30:00Z", input: 450_000, session: "today" },
];
