// Specs import `test` and `expect` from here. Each test has a database and a server of its own.
import { randomBytes } from "node:crypto";
import { mkdir, writeFile } from "node:fs/promises";
import path from "node:path";
import { type BrowserContext, type BrowserContextOptions, type Page, test as base, expect } from "@playwright/test";
import { Program, root } from "./support/program";
import { execute } from "./support/sql";
import { type Server, Stepmark } from "./support/stepmark";

export { expect, root };

export interface Options {
  engine: "sqlite" | "postgres";
}

interface WorkerFixtures extends Options {
  /** The URL of the Postgres server, when that is the engine. */
  postgres: string | undefined;
}

interface Fixtures {
  /** The value for `--db`: an empty database. */
  database: string;
  /** The command line, on that database. */
  stepmark: Stepmark;
  /** `stepmark serve` on that database. Relative addresses lead to it. */
  server: Server;
  /** Opens a page with cookies and storage of its own. */
  newPerson: (options?: BrowserContextOptions) => Promise<Page>;
  /** Any console error, warning or uncaught exception on any page fails the test. */
  pageErrors: PageErrors;
}

class PageErrors {
  private readonly seen: string[] = [];
  private readonly allowed: RegExp[] = [];

  /** For an error that the test provokes: Chromium logs every refused or failed request. */
  allow(pattern: RegExp): void {
    this.allowed.push(pattern);
  }

  watch(context: BrowserContext): void {
    context.on("console", (message) => {
      if (!["error", "warning"].includes(message.type())) return;
      this.seen.push(`${message.text()} (${message.location().url})`);
    });
    context.on("weberror", (thrown) => this.seen.push(`${thrown.error()} (${thrown.page()?.url()})`));
  }

  unexpected(): string[] {
    return this.seen.filter((error) => !this.allowed.some((pattern) => pattern.test(error)));
  }
}

export const test = base.extend<Fixtures, WorkerFixtures>({
  engine: ["sqlite", { option: true, scope: "worker" }],

  postgres: [
    async ({ engine }, use) => {
      if (engine !== "postgres") return use(undefined);
      if (process.env.STEPMARK_TEST_POSTGRES) return use(process.env.STEPMARK_TEST_POSTGRES);
      const program = new Program(path.join(root, "scripts/with-postgres"), ["--until-eof"]);
      await use(await program.printed(/postgres:\S+/));
      await program.finish();
    },
    { scope: "worker" },
  ],

  database: async ({ postgres }, use, testInfo) => {
    if (!postgres) {
      await mkdir(testInfo.outputDir, { recursive: true });
      return use(testInfo.outputPath("stepmark.db"));
    }
    const name = `stepmark_${randomBytes(8).toString("hex")}`;
    const url = new URL(postgres);
    url.pathname = name;
    await execute(postgres, `CREATE DATABASE ${name}`);
    await use(url.href);
    await execute(postgres, `DROP DATABASE ${name} WITH (FORCE)`);
  },

  stepmark: async ({ database }, use, testInfo) => {
    const stepmark = new Stepmark(database);
    await use(stepmark);
    await Promise.all(stepmark.programs.map((program) => program.stop()));
    if (testInfo.status !== testInfo.expectedStatus) {
      const log = testInfo.outputPath("stepmark.log");
      await writeFile(log, stepmark.programs.map((program) => program.describe()).join("\n"));
      testInfo.attachments.push({ name: "stepmark.log", path: log, contentType: "text/plain" });
    }
  },

  server: async ({ stepmark }, use) => use(await stepmark.listen("serve")),

  baseURL: ({ server }, use) => use(server.url),

  pageErrors: async ({}, use) => {
    const errors = new PageErrors();
    await use(errors);
    expect(errors.unexpected(), "errors in the browser").toEqual([]);
  },

  context: async ({ context, pageErrors }, use) => {
    pageErrors.watch(context);
    await use(context);
  },

  newPerson: async ({ browser, baseURL, pageErrors }, use) => {
    const contexts: BrowserContext[] = [];
    await use(async (options) => {
      const context = await browser.newContext({ baseURL, ...options });
      contexts.push(context);
      pageErrors.watch(context);
      return context.newPage();
    });
    await Promise.all(contexts.map((context) => context.close()));
  },
});
