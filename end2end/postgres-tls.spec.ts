// Which Postgres is trusted, by the URL and the variables.
import { mkdir, writeFile } from "node:fs/promises";
import path from "node:path";
import pg from "pg";
import { expect, root, test } from "./fixtures";
import { Program } from "./support/program";
import { Stepmark } from "./support/stepmark";

/** It is signed by itself, for `localhost`. */
async function certificateOf(url: string): Promise<string> {
  const client = new pg.Client({ connectionString: url, ssl: { rejectUnauthorized: false } });
  await client.connect();
  const { rows } = await client.query<{ pem: string }>("SELECT pg_read_file('server.crt') AS pem");
  await client.end();
  return rows[0]!.pem;
}

test("only the authority that is named is trusted, and no setting is ignored", async ({ engine }, testInfo) => {
  test.skip(engine !== "postgres");
  const postgres = new Program(path.join(root, "scripts/with-postgres"), ["--until-eof"], { STEPMARK_TEST_TLS: "1" });
  try {
    const url = await postgres.printed(/postgres:\S+/);
    const [right, home, { password }] = [testInfo.outputPath("right.crt"), testInfo.outputPath("home"), new URL(url)];
    const wrong = `${home}/.postgresql/root.crt`;
    const pem = await certificateOf(url);
    await writeFile(right, pem);
    await mkdir(path.dirname(wrong), { recursive: true });
    const files = ["-keyout", `${home}/wrong.key`, "-out", wrong];
    expect(await new Program("openssl", ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=other", ...files]).finish()).toBe(0);

    const [connects, refused, systemTrusts] = [/^$/, /certificate was refused/, { SSL_CERT_FILE: right }];
    const cases: [string, Record<string, string>, RegExp][] = [
      ["sslmode=require", {}, connects],
      ["sslmode=require", { PGSSLROOTCERT: "", PGCHANNELBINDING: "prefer" }, connects],
      [`sslmode=require&sslrootcert=${right}`, {}, connects],
      ["sslmode=require", { PGSSLROOTCERT: pem }, connects],
      [`sslmode=verify-full&sslrootcert=${right}&host=localhost`, { PGSSLROOTCERT: wrong }, connects],
      ["sslmode=verify-full&host=localhost", systemTrusts, connects],
      ["sslrootcert=system&host=localhost", systemTrusts, connects],

      [`sslmode=require&sslrootcert=${wrong}`, {}, refused],
      [`ssl-mode=require&ssl-ca=${wrong}`, {}, refused],
      [`sslrootcert=${wrong}`, {}, refused],
      ["", { PGSSLMODE: "require", PGSSLROOTCERT: wrong }, refused],
      ["sslmode=require", { HOME: home }, refused],
      [`sslmode=require&sslrootcert=${wrong}`, systemTrusts, refused],
      [`sslmode=verify-full&sslrootcert=${wrong}&host=localhost`, systemTrusts, refused],
      [`sslmode=verify-full&sslrootcert=${right}`, {}, refused],
      ["sslmode=verify-full&host=localhost", {}, refused],
      ["sslrootcert=system", systemTrusts, refused],

      ["sslmode=verify-ca", systemTrusts, /Use sslmode=verify-full/],
      ["sslmode=require&sslrootcert=system", systemTrusts, /Use sslmode=verify-full/],
      [`sslmode=require&sslrootcert=${home}/absent?password=${password}`, {}, /cannot be read/],
      [`sslmode=require&sslrootcert=${home}/wrong.key`, {}, /could not be set up/],
      ["ssl_mode=verify-full", {}, /“ssl_mode”/],
      [`pasword=${password}`, {}, /“pasword”/],
      [`password=a&${password}`, {}, /has a parameter/],
      [`sslmode=require?password=${password}`, {}, /not valid/],
      ["application_name=a#b&sslmode=verify-full", {}, /not valid/],
      ["", { PGSSLMODE: "verify_full" }, /PGSSLMODE take/],
      ["", { PGCHANNELBINDING: "require" }, /cannot honour PGCHANNELBINDING/],
    ];
    for (const [query, variables, expected] of cases) {
      const stepmark = new Stepmark(`${url}?${query}`);
      stepmark.variables = { HOME: testInfo.outputDir, ...variables };
      const { stderr } = await stepmark.attempt(["jobs"]);
      expect.soft(stderr, `${query} ${Object.keys(variables).join()}`).toMatch(expected);
      expect.soft(stderr).not.toContain(password);
    }
  } finally {
    await postgres.finish();
  }
});
