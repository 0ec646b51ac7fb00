import { defineConfig } from "vitest/config";

export default defineConfig({
  build: {
    outDir: "../crates/server/dashboard",
    emptyOutDir: true,
    // The content security policy allows no inlined script.
    assetsInlineLimit: 0,
    modulePreload: { polyfill: false },
    license: { fileName: "licenses.txt" },
    rolldownOptions: { checks: { moduleLevelDirective: false, pluginTimings: false } },
  },
  server: {
    proxy: {
      "/api": {
        target: "http://127.0.0.1:7650",
        changeOrigin: true,
        headers: { origin: "http://127.0.0.1:7650" },
      },
    },
  },
  test: {
    projects: [
      { test: { name: "unit", include: ["tests/unit/*.test.js"], testTimeout: 60_000 } },
      {
        test: {
          name: "browser",
          include: ["tests/browser/*.test.js"],
          fileParallelism: false,
          testTimeout: 120_000,
          hookTimeout: 120_000,
          expect: { poll: { timeout: 30_000 } },
        },
      },
    ],
  },
});
