// The benchmarks, which use the tests' fixtures and are not part of the tests.
import config from "./playwright.config";

export default { ...config, testMatch: "**/*.bench.ts", timeout: 600_000, projects: config.projects?.slice(0, 1) };
