import { execFileSync } from "node:child_process";
import { join } from "node:path";

/** The path of a program in cargo's debug build. */
export function built(name) {
  process.env.CARGO_TARGET_DIR ??= JSON.parse(
    execFileSync("cargo", ["metadata", "--format-version=1", "--no-deps"], { encoding: "utf8" }),
  ).target_directory;
  return join(process.env.CARGO_TARGET_DIR, "debug", name);
}
