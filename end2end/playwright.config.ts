import { spawnSync } from "node:child_process";
import path from "node:path";
import { defineConfig } from "@playwright/test";
import type { Options } from "./fixtures";
import { root } from "./support/program";

function findChromium(): string {
  const found = spawnSync(path.join(root, "scripts/find-chromium"), { encoding: "utf8" });
  if (found.status !== 0) {
    throw new Error("Chromium was not found. Run scripts/test, which installs it, or set CHROMIUM to its path.");
  }
  return found.stdout.trim();
}

export default defineConfig<object, Options>({
  testMatch: "**/*.spec.ts",
  workers: 2,
  forbidOnly: Boolean(process.env.CI),
  reporter: "list",
  timeout: 240_000,
  expect: { timeout: 20_000 },
  use: {
    actionTimeout: 30_000,
    locale: "en-US",
    timezoneId: "UTC",
    viewport: { width: 1440, height: 900 },
    screenshot: "only-on-failure",
    launchOptions: { executablePath: findChromium(), args: ["--disable-gpu", "--disable-quic"] },
  },
  projects: [
    { name: "sqlite", use: { engine: "sqlite" } },
    // Every journey but those about how a page looks and moves, so that a new one that writes runs on both.
    { name: "postgres", use: { engine: "postgres" }, testIgnore: /\/(access|demo|long-reading|preferences|reading|replay|sdks|size)\.spec/ },
  ],
});
