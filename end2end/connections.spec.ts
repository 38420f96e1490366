// The server, with few files to open and more stalled clients than that.
import { once } from "node:events";
import net from "node:net";
import { expect, test } from "./fixtures";
import { Program } from "./support/program";
import { binary } from "./support/stepmark";

test("clients that never finish their headers do not use up the server's files", async ({ stepmark }) => {
  const serve = [binary, "--db", stepmark.database, "serve", "--listen", "127.0.0.1:0"];
  const server = new Program("sh", ["-c", 'ulimit -n 128 && exec "$@"', "sh", ...serve]);
  stepmark.programs.push(server);
  const port = Number(await server.printed(/(?<=listening on 127\.0\.0\.1:)\d+/));
  const stalled: net.Socket[] = [];
  try {
    while (stalled.length < 160) {
      const socket = net.connect(port, "127.0.0.1").on("error", () => {});
      stalled.push(socket);
      await once(socket, "connect");
      socket.write("GET /healthz HTTP/1.1\r\n");
    }
    for (const address of ["/healthz", "/readyz"]) {
      const reply = await fetch(`http://127.0.0.1:${port}${address}`, { signal: AbortSignal.timeout(60_000) });
      expect(reply.status).toBe(200);
    }
    expect(server.stderr).not.toContain("Too many open files");
  } finally {
    for (const socket of stalled) socket.destroy();
  }
});
