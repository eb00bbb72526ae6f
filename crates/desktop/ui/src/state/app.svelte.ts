import { useLanguage } from "../i18n/text.svelte";
import { ask, onActivity } from "../ipc/client";
import type { Activity, Count, AppSetup, Measure, Progress, SettingChange, Status } from "../ipc/types";

export const pages = ["overview", "explore", "sources", "settings"] as const;
export type PageName = (typeof pages)[number];

export const referenceCost: Measure = { unit: "cost", kind: "reference", currency: "USD" };

/** Time enough for a page to be drawn once it has its answer. */
const firstFrameMs = 250;

/** What every page shares. */
class App {
  page = $state<PageName>("overview");
  measure = $state.raw<Measure>(referenceCost);
  setup = $state.raw<AppSetup>();
  /** Why the settings or the ledger cannot be opened. */
  failure = $state<string>();
  status = $state.raw<Status>();
  /** Set while a scan lasts long enough to show. */
  progress = $state.raw<Progress>();
  /** Rises whenever the answers on screen may be out of date. */
  edition = $state(0);
  toast = $state.raw<{ text: string; isError: boolean }>();
  isDark = $state(false);
  /** Whether a limit window that will end is on screen. */
  showsOpenWindow = false;
  #revision?: Count;
  #hasStarted = false;

  async start() {
    await Promise.all([this.reload(), onActivity((activity) => this.#hear(activity))]);
  }

  /** Called after a page's first answer, so that looking for new logs never delays it. */
  startCollecting() {
    if (this.#hasStarted) return;
    this.#hasStarted = true;
    const start = async () => {
      const status = await ask("start_collecting", null);
      // A window that was loaded again finds the scheduler running.
      if (!this.status && status.sources.length > 0) this.#hear({ status });
    };
    // A timer, since a hidden window would never get to its next frame.
    setTimeout(() => this.attempt(start), firstFrameMs);
  }

  #hear(activity: Activity) {
    if (activity.progress) {
      this.progress = activity.progress;
    } else if (activity.alert_failure !== undefined) {
      this.toast = { text: activity.alert_failure, isError: true };
    } else {
      [this.status, this.progress] = [activity.status, undefined];
      // A window in the tray catches up when it is shown.
      if (this.status.revision !== this.#revision && !document.hidden) {
        this.#revision = this.status.revision;
        this.edition++;
      }
    }
  }

  /** Takes up settings, prices and calls that anyone has changed. */
  async reload() {
    try {
      const setup = await ask("setup", null);
      await useLanguage(setup.language, setup.locale, setup.timezone);
      [this.setup, this.#revision, this.failure] = [setup, setup.revision, undefined];
      this.edition++;
    } catch (error) {
      this.failure = String(error);
    }
  }

  /** Days and limit windows end even when no call arrives. Otherwise the page is left as it is. */
  async keepTime() {
    if (document.hidden) return;
    const setup = await ask("setup", null).catch(() => undefined);
    if (this.showsOpenWindow || JSON.stringify(setup) !== JSON.stringify(this.setup)) await this.reload();
  }

  /** Also reads what is new in the agents' logs. */
  async refresh() {
    await this.reload();
    if (!this.failure) await this.attempt(() => ask("refresh", null));
  }

  /** Runs an action, and shows its error or the text that it returns. Says whether it succeeded. */
  async attempt(action: () => Promise<unknown>): Promise<boolean> {
    try {
      const text = await action();
      if (typeof text === "string") this.toast = { text, isError: false };
      return true;
    } catch (error) {
      this.toast = { text: String(error), isError: true };
      return false;
    }
  }

  /** Like `attempt`, for an action that changes the settings or the ledger. */
  async change(action: () => Promise<unknown>): Promise<boolean> {
    this.toast = undefined;
    const hasSucceeded = await this.attempt(action);
    await this.reload();
    return hasSucceeded;
  }

  edit(...changes: SettingChange[]) {
    return this.change(() => ask("change_settings", changes));
  }

  set(key: string, value: unknown) {
    return this.edit({ action: "set", key, value });
  }

  agentName(id: string): string {
    return this.setup?.agents.find((agent) => agent.id === id)?.name ?? id;
  }
}

export const app = new App();
