import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

import { defineConfig } from "@playwright/test";

const chromium = (process.env.PATH ?? "")
  .split(delimiter)
  .map((folder) => join(folder, "chromium"))
  .find(existsSync);

export default defineConfig({
  reporter: "list",
  workers: 1,
  timeout: 120_000,
  expect: { timeout: 20_000 },
  projects: [
    {
      name: "browser",
      testDir: "tests/browser",
      use: { viewport: { width: 1280, height: 860 }, launchOptions: { executablePath: chromium } },
    },
    { name: "native", testDir: "tests/native" },
  ],
});
