import { invoke } from "@tauri-apps/api/core";
import { listen } from "@tauri-apps/api/event";

import type { Activity, Commands } from "./types";

export type Command = keyof Commands;
export type Input<C extends Command> = Commands[C]["input"];
export type Output<C extends Command> = Commands[C]["output"];

/** Fails with the library's own message. */
export function ask<C extends Command>(command: C, input: Input<C>): Promise<Output<C>> {
  return invoke(command, { input });
}

export function onActivity(handle: (activity: Activity) => void) {
  return listen<Activity>("activity", (event) => handle(event.payload));
}
