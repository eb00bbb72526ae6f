import { untrack } from "svelte";

import { ask, type Command, type Input, type Output } from "../ipc/client";
import { app } from "./app.svelte";

const patienceMs = 400;

/**
 * The answer to a command, asked again whenever its input or the ledger changes. One question is under way at
 * a time, so answers never arrive out of order, and a burst of changes costs two.
 */
export class Answer<C extends Command> {
  value = $state.raw<Output<C>>();
  error = $state<string>();
  isLoading = $state(true);
  /** Whether the answer has been loading for long enough to say so. */
  isSlow = $state(false);
  #next?: { input: Input<C> };
  #isAsking = false;

  constructor(command: C, input: () => Input<C>) {
    $effect(() => {
      void app.edition;
      this.#next = { input: input() };
      untrack(() => void this.#drain(command));
    });
  }

  async #drain(command: C) {
    if (this.#isAsking) return;
    this.#isAsking = this.isLoading = true;
    const timer = setTimeout(() => (this.isSlow = true), patienceMs);
    for (let next = this.#next; next; next = this.#next) {
      this.#next = undefined;
      try {
        [this.value, this.error] = [await ask(command, next.input), undefined];
      } catch (error) {
        // Figures of an earlier question must not stay under this one's filters.
        [this.value, this.error] = [undefined, String(error)];
      }
    }
    clearTimeout(timer);
    this.#isAsking = this.isLoading = this.isSlow = false;
    app.startCollecting();
  }
}
