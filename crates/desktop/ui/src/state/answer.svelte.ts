import { untrack } from "svelte";

import { ask, type Command, type Input, type Output } from "../ipc/client";
import { app } from "./app.svelte";

/**
 * The answer to a command, asked again whenever its input or the ledger changes. One question is under way at
 * a time, so answers never arrive out of order, and a burst of changes costs two.
 */
export class Answer<C extends Command> {
  value = $state.raw<Output<C>>();
  error = $state<string>();
  isLoading = $state(true);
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
    for (let next = this.#next; next; next = this.#next) {
      this.#next = undefined;
      try {
        [this.value, this.error] = [await ask(command, next.input), undefined];
      } catch (error) {
        // Figures of an earlier question must not stay under this one's filters.
        [this.value, this.error] = [undefined, String(error)];
      }
    }
    this.#isAsking = this.isLoading = false;
    app.startCollecting();
  }
}
