import { svelte } from "@sveltejs/vite-plugin-svelte";
import { defineConfig } from "vite";

export default defineConfig({
  plugins: [svelte({ configFile: false })],
  build: {
    target: ["chrome111", "safari16.4"],
    // The content security policy allows no data: addresses.
    assetsInlineLimit: 0,
    license: { fileName: "licenses.md" },
  },
});
