import pg from "pg";
import { Program } from "./program";

const IN_SQLITE = "import sqlite3, sys; sqlite3.connect(sys.argv[1], timeout=30).executescript(sys.argv[2])";

/** Runs a statement behind the product's back. `database` is a Postgres URL or a SQLite file. */
export async function execute(database: string, statement: string): Promise<void> {
  if (!database.startsWith("postgres")) {
    const python = new Program("python3", ["-c", IN_SQLITE, database, statement]);
    if ((await python.finish()) !== 0) throw new Error(python.describe());
    return;
  }
  const client = new pg.Client(database);
  await client.connect();
  try {
    await client.query(statement);
  } finally {
    await client.end();
  }
}
