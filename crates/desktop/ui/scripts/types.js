// Writes src/ipc/types.ts from the Rust types' JSON Schema. With --check, fails if the file is out of date.

import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";

import { compile } from "json-schema-to-typescript";

import { built } from "./built.js";

const file = new URL("../src/ipc/types.ts", import.meta.url);

const banner = `// Generated from the Rust types by \`npm run types\`. Do not edit.

/** An integer. One that a double cannot hold arrives as a string of its digits. */
export type Count = number | string;

/** The value of each dimension that a row or series is divided by; null where it is unknown. */
export type Keys = { [dimension: string]: string | null | undefined };`;

function adapt(_, node) {
  if (node === null || typeof node !== "object") return node;
  if (typeof node.description === "string") delete node.description;
  if (typeof node.type === "string" || Array.isArray(node.type)) delete node.default;
  if (node.$ref) return { $ref: node.$ref };
  if (node.allOf?.length === 1 && !node.title) return node.allOf[0];
  if (/^u?int(64|128)?$/.test(node.format))
    return { tsType: node.type.includes("null") ? "Count | null" : "Count" };
  return node;
}

const schema = JSON.parse(
  execFileSync(built("examples/headless"), ["--schema"], { encoding: "utf8" }),
  adapt,
);
// An event, so no command leads to it.
schema.allOf[0].properties.activity_event = { $ref: "#/definitions/Activity" };
const types = await compile(schema, "Commands", {
  bannerComment: banner,
  additionalProperties: false,
  style: { printWidth: 110 },
}).then((text) => text.replace(/^ *activity_event\?: Activity;\n/m, ""));

if (!process.argv.includes("--check")) {
  writeFileSync(file, types);
} else if (readFileSync(file, "utf8") !== types) {
  console.error("src/ipc/types.ts is out of date: run `npm run types`");
  process.exit(1);
}
