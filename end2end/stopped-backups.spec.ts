// A backup or restore that is stopped halfway leaves no copy of the database behind.
import { existsSync, readdirSync, statSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import pg from "pg";
import { expect, test } from "./fixtures";
import { Program } from "./support/program";
import { importRun, stepLog } from "./support/samples";
import { binary } from "./support/stepmark";

async function emptyFolder(): Promise<string> {
  const folder = test.info().outputPath("copies");
  await mkdir(folder);
  return folder;
}

const copiesIn = (folder: string) => readdirSync(folder).filter((name) => existsSync(`${folder}/${name}/copy.db`));

test("a stopped backup removes its copy, and the next removes a killed one's but not a running one's", async ({ engine, stepmark }) => {
  test.skip(engine !== "postgres", "Only there can a lock hold a backup halfway.");
  await importRun(stepmark, "run", [stepLog(1)]);
  const folder = await emptyFolder();
  const client = new pg.Client(stepmark.database);
  await client.connect();
  const hold = () => client.query("BEGIN; LOCK TABLE labels");
  const begin = async (name: string, waiting: number) => {
    const backup = stepmark.spawn(["backup", `${folder}/${name}`]);
    const waits = "SELECT 1 FROM pg_locks WHERE NOT granted AND relation = 'labels'::regclass";
    await expect.poll(async () => (await client.query(waits)).rowCount).toBe(waiting);
    return backup;
  };
  try {
    for (const signal of ["SIGINT", "SIGTERM"] as const) {
      await hold();
      const backup = await begin("stopped.db", 1);
      expect(readdirSync(folder).map((name) => statSync(`${folder}/${name}`).mode & 0o777)).toEqual([0o700]);
      const stopping = backup.stop(signal);
      await expect.poll(() => readdirSync(folder)).toEqual([]);
      await client.query("ROLLBACK");
      await stopping;
      expect([await backup.exited, backup.stderr]).toEqual([1, expect.stringContaining("stopped before")]);
    }

    await hold();
    const running = await begin("running.db", 1);
    await (await begin("killed.db", 2)).stop("SIGKILL");
    const next = await begin("next.db", 3);
    await client.query("ROLLBACK");
    expect([await running.exited, await next.exited]).toEqual([0, 0]);
    expect(readdirSync(folder).sort()).toEqual(["next.db", "running.db"]);
    expect(statSync(`${folder}/next.db`).mode & 0o777).toBe(0o600);
  } finally {
    await client.end();
  }
});

test("a stopped restore leaves neither its copy, nor a killed one's, nor a new database", async ({ engine, stepmark }, testInfo) => {
  test.skip(engine !== "sqlite");
  const [folder, endless] = [await emptyFolder(), testInfo.outputPath("endless.db")];
  // Opening a pipe that nobody writes to never ends.
  expect(await new Program("mkfifo", [endless]).finish()).toBe(0);
  for (const signal of ["SIGKILL", "SIGTERM"] as const) {
    const before = readdirSync(folder);
    const restore = new Program(binary, ["--db", testInfo.outputPath(`${signal}.db`), "restore", endless], { TMPDIR: folder });
    stepmark.programs.push(restore);
    await expect.poll(() => copiesIn(folder).filter((name) => !before.includes(name))).toHaveLength(1);
    await restore.stop(signal);
  }
  expect([readdirSync(folder), existsSync(testInfo.outputPath("SIGTERM.db"))]).toEqual([[], false]);
});
