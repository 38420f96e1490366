import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import path from "node:path";

/** The checkout. Programs run here, unless STEPMARK_FOLDER names another folder. */
export const root = path.resolve(import.meta.dirname, "../..");

// A developer's own STEPMARK_DB and the like must not reach a test.
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("STEPMARK_")));

/** A child process, with everything it has printed. */
export class Program {
  stdout = "";
  stderr = "";
  /** The exit code, or null if a signal ended it. */
  readonly exited: Promise<number | null>;
  private running = true;
  private readonly child: ChildProcessWithoutNullStreams;
  private readonly events = new EventEmitter();

  constructor(file: string, args: string[], variables: Record<string, string> = {}) {
    this.child = spawn(file, args, { cwd: process.env.STEPMARK_FOLDER ?? root, env: { ...env, ...variables } });
    this.child.stdout.setEncoding("utf8").on("data", (text: string) => {
      this.stdout += text;
      this.events.emit("change");
    });
    this.child.stderr.setEncoding("utf8").on("data", (text: string) => (this.stderr += text));
    this.child.on("error", (error) => (this.stderr += `${error.message}\n`));
    // A program may exit without reading its input; its exit code tells the rest.
    this.child.stdin.on("error", () => {});
    this.exited = new Promise((resolve) => {
      this.child.on("close", (code) => {
        this.running = false;
        this.events.emit("change");
        resolve(code);
      });
    });
  }

  /** Waits for a whole line of stdout that matches, and gives the matching part. */
  async printed(pattern: RegExp): Promise<string> {
    const signal = AbortSignal.timeout(60_000);
    for (;;) {
      const match = pattern.exec(this.stdout.slice(0, this.stdout.lastIndexOf("\n") + 1));
      if (match) return match[0];
      if (!this.running || signal.aborted) throw new Error(`${pattern} was not printed by ${this.describe()}`);
      await once(this.events, "change", { signal }).catch(() => {});
    }
  }

  send(input: string): void {
    this.child.stdin.write(input);
  }

  /** Sends the last input and waits for the exit. */
  finish(input = ""): Promise<number | null> {
    this.child.stdin.end(input);
    return this.exited;
  }

  /** Signals the program, and kills it if it has not left within 40 seconds. */
  async stop(signal: NodeJS.Signals = "SIGTERM"): Promise<void> {
    this.child.kill(signal);
    const timer = setTimeout(() => this.child.kill("SIGKILL"), 40_000);
    await this.exited;
    clearTimeout(timer);
  }

  describe(): string {
    return `${this.child.spawnargs.join(" ")}\n${this.stdout}${this.stderr}`;
  }
}
