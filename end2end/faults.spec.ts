// Nothing that was acknowledged is lost, and nothing is half-written. STEPMARK_FAULT_ROUNDS raises the number of kills.
import { once } from "node:events";
import { existsSync, readdirSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import net from "node:net";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, root, test } from "./fixtures";
import { enter, open, parseCsv, ready } from "./support/pages";
import { Program } from "./support/program";
import { Review } from "./support/review";
import { importRun, jsonLines, stepLog } from "./support/samples";
import { Stepmark } from "./support/stepmark";
import { Client } from "./support/team";

const rounds = Number(process.env.STEPMARK_FAULT_ROUNDS ?? 3);
test.setTimeout(240_000 + rounds * 60_000);

/** The same numbers from 0 to 1 on every run. */
function seeded(seed: number): () => number {
  return () => (seed = (seed * 48271) % 2147483647) / 2147483647;
}

/** Sends sessions and reviews, one after another, and remembers those that were acknowledged. */
class Traffic {
  readonly sessions: string[] = [];
  readonly notes = new Map<number, string>();
  private sent = 0;

  constructor(private readonly client: Client) {}

  async once(): Promise<boolean> {
    const name = `s${this.sent++}`;
    try {
      const reply = await this.client.sendSession(name);
      if (!reply.ok) return false;
      this.sessions.push(name);
      const [id] = ((await reply.json()) as { trajectory_ids: number[] }).trajectory_ids;
      if (!(await this.client.submit(id, name)).ok) return false;
      this.notes.set(id, name);
      return true;
    } catch {
      return false;
    }
  }

  async untilItFails(): Promise<void> {
    while (await this.once());
  }

  async verify(stepmark: Stepmark): Promise<void> {
    expect(this.notes.size).toBeGreaterThan(0);
    expect(await stepmark.json(["check"])).toMatchObject({ ok: true });
    const stored = (await stepmark.run(["export", "trajectories", "--run", "live"])).trim().split("\n").map((line) => JSON.parse(line));
    expect(stored.map(({ source_id }) => source_id)).toEqual(expect.arrayContaining(this.sessions));
    expect(new Set(stored.map(({ spans }) => spans.length)).size, "every session is whole").toBe(1);
    const labels = parseCsv(await stepmark.run(["export", "labels"]));
    const notesOn = (id: number | string) => labels.filter(({ trajectory }) => trajectory === String(id)).map(({ note }) => note);
    for (const [id, note] of this.notes) expect(notesOn(id)).toEqual([note, note]);
    for (const { trajectory } of labels) expect(notesOn(trajectory), "every review is whole").toHaveLength(2);
  }
}

/** Begins a request, and sends only half of its body. */
async function halfSent(client: Client, address: string, body: string): Promise<net.Socket> {
  const socket = net.connect(Number(new URL(client.url).port), "127.0.0.1").setEncoding("utf8");
  socket.on("error", () => {});
  const head = [`POST ${address} HTTP/1.1`, "Host: localhost", `Authorization: Bearer ${client.token}`, `Content-Length: ${Buffer.byteLength(body)}`, "Expect: 100-continue"];
  socket.write(`${head.join("\r\n")}\r\n\r\n`);
  expect((await once(socket, "data"))[0]).toContain("100 Continue");
  socket.write(body.slice(0, body.length / 2));
  return socket;
}

test("the server is killed during ingest and grading", async ({ stepmark, server }) => {
  const [traffic, random] = [new Traffic(await Client.make(stepmark, server.url)), seeded(12345)];
  for (let round = 0; round < rounds; round++) {
    expect(await traffic.once()).toBe(true);
    const working = Promise.all([traffic.untilItFails(), traffic.untilItFails()]);
    await sleep(random() * 600);
    await server.stop("SIGKILL");
    await working;
    await server.start();
  }
  await traffic.verify(stepmark);
});

test("an import that is killed finishes when it is run again, while the server goes on", async ({ stepmark, server }) => {
  const [client, random] = [await Client.make(stepmark, server.url), seeded(777)];
  const [traffic, file] = [new Traffic(client), test.info().outputPath("big.jsonl")];
  const count = 100 * (rounds + 1);
  await writeFile(file, jsonLines(Array.from({ length: count }, (_, task) => stepLog(task))));
  const imported = async () => (await client.json<{ total: number }>("/api/v1/trajectories?run=big")).total;
  for (let round = 0; round < rounds; round++) {
    const [before, program] = [await imported(), stepmark.spawn(["import", file])];
    while (before < count && (await imported()) === before) expect(await traffic.once()).toBe(true);
    await sleep(random() * 50);
    await program.stop("SIGKILL");
  }
  expect(await stepmark.json(["import", file])).toMatchObject({ trajectories: count, problems: [] });
  expect(await stepmark.json(["report", "--run", "big"])).toMatchObject({ trajectories: count, passed: count / 2, pending: 0 });
  await traffic.verify(stepmark);
});

test("a migration that is killed changes nothing, and SQLite is backed up before it", async ({ stepmark, server, engine, database }) => {
  const [traffic, random] = [new Traffic(await Client.make(stepmark, server.url)), seeded(99)];
  await traffic.once();
  await server.stop();
  const migration = (middle: string) =>
    `CREATE TABLE extra (n BIGINT); UPDATE labels SET note = 'half-way'; ${middle}; UPDATE labels SET note = 's0'`;
  const slow = engine === "sqlite" ? "WITH RECURSIVE c (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c) SELECT MAX(n) FROM c" : "SELECT pg_sleep(3)";
  for (let round = 0; round < rounds; round++) {
    stepmark.variables = { STEPMARK_TEST_MIGRATION: migration(slow) };
    expect((await stepmark.attempt(["backup", test.info().outputPath("early.db")])).stderr).toContain("older schema");
    const program = stepmark.spawn(["export", "labels"]);
    await expect.poll(() => program.stderr, { intervals: [20], timeout: 60_000 }).toContain("migrating");
    await sleep(random() * 200);
    await program.stop("SIGKILL");
    stepmark.variables = {};
    await traffic.verify(stepmark);
  }
  stepmark.variables = { STEPMARK_TEST_MIGRATION: migration("SELECT 1") };
  await Promise.all([server.start(), stepmark.listen("serve")]);
  await traffic.verify(stepmark);
  stepmark.variables = {};
  expect((await stepmark.attempt(["check"])).stderr).toContain("Upgrade Stepmark");
  const backup = `${database}.v${readdirSync(path.join(root, "migrations/sqlite")).length}.bak`;
  expect(existsSync(backup)).toBe(engine === "sqlite");
  if (engine === "sqlite") await traffic.verify(new Stepmark(backup));
});

test("an upload breaks off, a client stalls, and SIGTERM finishes what is under way", async ({ stepmark, server }) => {
  const client = await Client.make(stepmark, server.url);
  const body = jsonLines(Array.from({ length: 20 }, (_, task) => ({ ...stepLog(task), instruction: "a-private-text" })));
  (await halfSent(client, "/api/v1/imports?run=broken", body)).destroy();
  const stalled = await halfSent(client, "/api/v1/imports?run=slow", body);
  const traffic = new Traffic(client);
  expect(await traffic.once()).toBe(true);
  expect(await (await client.send("/metrics")).text()).toContain('stepmark_http_requests_total{route="/api/v1/steps",status="200"} 1');

  const stopped = server.stop("SIGTERM");
  await expect.poll(() => server.program.stderr).toContain("stopping");
  stalled.write(body.slice(body.length / 2));
  expect((await once(stalled, "data"))[0]).toContain("200 OK");
  await stopped;
  expect(await server.program.exited).toBe(0);
  expect(await stepmark.json(["report", "--run", "slow"])).toMatchObject({ trajectories: 20 });
  expect((await stepmark.attempt(["report", "--run", "broken"])).stderr).toContain("no run named");
  await traffic.verify(stepmark);
  for (const secret of [client.token, "a-private-text"]) expect(server.program.stderr).not.toContain(secret);
});

test("a page left open across an upgrade keeps its unsaved answers, and reloads", async ({ stepmark, server, page, pageErrors }) => {
  pageErrors.allow(/net::ERR_|409/);
  await importRun(stepmark, "nightly", [stepLog(1)]);
  await enter(page, stepmark, "ann", "reviewer");
  await open(page, "/trajectories/1");
  const review = new Review(page);
  await server.stop();
  await review.press("3");
  await expect(review.saveState).toHaveText("Not saved");
  stepmark.variables = { STEPMARK_TEST_BUILD: "newer" };
  await server.start();
  await expect(page.locator('script[src="/assets/newer/boot.js"]')).toBeAttached();
  await ready(page);
  const key = { trajectory: 1, rubric_version: 1, worklist: null };
  await expect.poll(async () => (await page.request.post("/calls/load_grading", { data: { key } })).text()).toContain('"value":"partial"');
});

test("Postgres, over TLS, crashes and restarts, and the server recovers by itself", async ({ engine }) => {
  test.skip(engine !== "postgres");
  const postgres = new Program(path.join(root, "scripts/with-postgres"), ["--until-eof"], { STEPMARK_TEST_TLS: "1" });
  const stepmark = new Stepmark(`${await postgres.printed(/postgres:\S+/)}?sslmode=require`);
  try {
    const client = await Client.make(stepmark, (await stepmark.listen("serve")).url);
    const traffic = new Traffic(client);
    expect(await traffic.once()).toBe(true);
    postgres.send("\n");
    while (!postgres.stdout.includes("restarted")) await traffic.once();
    await expect.poll(() => traffic.once()).toBe(true);
    await expect.poll(() => client.json("/readyz"), { timeout: 60_000 }).toEqual({ ready: true, pending: 0 });
    await traffic.verify(stepmark);
  } finally {
    await Promise.all(stepmark.programs.map((program) => program.stop()));
    await postgres.finish();
  }
});
