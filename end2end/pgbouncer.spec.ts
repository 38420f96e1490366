// The real PgBouncer in session mode, with no setting for Stepmark's sake.
import { writeFile } from "node:fs/promises";
import { expect, test } from "./fixtures";
import { freePort } from "./support/ports";
import { Program } from "./support/program";
import { importRun, stepLog } from "./support/samples";
import { execute } from "./support/sql";
import { Stepmark } from "./support/stepmark";

async function startPgBouncer(postgres: URL, port: number): Promise<Program> {
  const [settings, users] = [test.info().outputPath("pgbouncer.ini"), test.info().outputPath("users.txt")];
  await writeFile(users, `"${postgres.username}" "${postgres.password}"\n`);
  const lines = [
    "[databases]",
    `* = host=${postgres.hostname} port=${postgres.port || 5432}`,
    "[pgbouncer]",
    "pool_mode = session",
    "listen_addr = 127.0.0.1",
    `listen_port = ${port}`,
    "unix_socket_dir =",
    `auth_file = ${users}`,
  ];
  await writeFile(settings, lines.join("\n"));
  // It refuses to run as root.
  return new Program("pgbouncer", [...(process.getuid?.() === 0 ? ["--user", "nobody"] : []), settings]);
}

test("Stepmark works through PgBouncer, and floats keep every digit", async ({ engine, database, server: direct }) => {
  test.skip(engine !== "postgres");
  await direct.stop();
  const [url, port] = [new URL(database), await freePort()];
  await execute(database, `ALTER DATABASE ${url.pathname.slice(1)} SET extra_float_digits = -5`);
  const pgbouncer = await startPgBouncer(url, port);
  url.host = `127.0.0.1:${port}`;
  const stepmark = new Stepmark(url.href);
  try {
    await expect.poll(() => pgbouncer.stderr).toContain("process up");
    const reward = 0.1 + 0.2;
    await importRun(stepmark, "pooled", [{ ...stepLog(1), reward }]);
    const backup = test.info().outputPath("backup.db");
    await stepmark.run(["backup", backup]);
    await stepmark.run(["restore", backup, "--overwrite"]);

    const server = await stepmark.listen("serve");
    await stepmark.run(["user", "add", "lena", "--role", "lead"]);
    const authorization = `Bearer ${(await stepmark.run(["token", "create", "--user", "lena"])).trim()}`;
    const listed = await fetch(`${server.url}/api/v1/trajectories`, { headers: { authorization } });
    expect(await listed.text()).toContain(`"reward":${reward}`);
    expect((await stepmark.attempt(["restore", backup, "--overwrite"])).stderr).toContain("in use");
  } finally {
    await Promise.all(stepmark.programs.map((program) => program.stop()));
    await pgbouncer.stop();
  }
});
