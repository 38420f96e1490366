// Run from the repository's root (`npm run lint` does), so that it reaches public/ too.
import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import globals from "globals";
import typescript from "typescript-eslint";

export default defineConfig(
  globalIgnores(["end2end/test-results", "end2end/playwright-report", "end2end/sdk/.venv"]),
  js.configs.recommended,
  {
    files: ["end2end/**/*.ts"],
    extends: [typescript.configs.recommended],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    rules: {
      // An assertion that is not awaited checks nothing.
      "@typescript-eslint/no-floating-promises": "error",
      "@typescript-eslint/await-thenable": "error",
      // Playwright reads a fixture's needs from this pattern, even when it has none.
      "no-empty-pattern": ["error", { allowObjectPatternsAsParameters: true }],
    },
  },
  // It runs in Node, and hands functions to the page.
  { files: ["end2end/page-time.js"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
  { files: ["public/*.js"], languageOptions: { sourceType: "module", globals: globals.browser } },
);
