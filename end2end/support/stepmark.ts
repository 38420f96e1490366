import path from "node:path";
import { Program, root } from "./program";

export const binary = path.resolve(root, process.env.STEPMARK_BINARY ?? `${process.env.CARGO_TARGET_DIR ?? "target"}/debug/stepmark`);

export interface Output {
  code: number | null;
  stdout: string;
  stderr: string;
}

/** The binary, on one test's database. */
export class Stepmark {
  /** Every process started, so that the fixture can stop them and report their output. */
  readonly programs: Program[] = [];

  /** For the processes started from now on. */
  variables: Record<string, string> = {};

  constructor(readonly database: string) {}

  /** Runs a command to its end, whatever its exit code. */
  async attempt(args: string[], input?: string): Promise<Output> {
    const program = this.spawn(args);
    const code = await program.finish(input);
    return { code, stdout: program.stdout, stderr: program.stderr };
  }

  /** Runs a command that must succeed, and gives its stdout. */
  async run(args: string[], input?: string): Promise<string> {
    const { code, stdout, stderr } = await this.attempt(args, input);
    if (code !== 0) throw new Error(`stepmark ${args.join(" ")} exited with ${code}\n${stdout}${stderr}`);
    return stdout;
  }

  /** Runs a command with `--json`, and parses what it prints. */
  async json<T = Record<string, unknown>>(args: string[]): Promise<T> {
    return JSON.parse(await this.run([...args, "--json"])) as T;
  }

  /** Starts `serve` or `demo` on a free port. */
  async listen(...args: string[]): Promise<Server> {
    const server = new Server((address) => this.spawn([...args, "--listen", address]));
    await server.start();
    return server;
  }

  spawn(args: string[]): Program {
    const program = new Program(binary, ["--db", this.database, ...args], this.variables);
    this.programs.push(program);
    return program;
  }
}

export class Server {
  /** Such as `http://127.0.0.1:41234`. It stays the same across restarts. */
  url = "http://127.0.0.1:0";
  program!: Program;

  constructor(private readonly spawn: (address: string) => Program) {}

  async start(): Promise<void> {
    this.program = this.spawn(new URL(this.url).host);
    this.url = `http://${await this.program.printed(/(?<=listening on )127\.0\.0\.1:\d+/)}`;
  }

  /** Pass SIGKILL for a crash. */
  stop(signal?: NodeJS.Signals): Promise<void> {
    return this.program.stop(signal);
  }

  async restart(signal?: NodeJS.Signals): Promise<void> {
    await this.stop(signal);
    await this.start();
  }

  /** The one-time link that makes the first admin. */
  async joinLink(): Promise<string> {
    return this.url + (await this.program.printed(/\/join\/\S+/));
  }
}
