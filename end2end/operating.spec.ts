// Two servers on one database behind the real nginx, with HTTPS and the site file that the manual gives.
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import os from "node:os";
import path from "node:path";
import { expect, root, test } from "./fixtures";
import { button, enter, follow, link, load, open, password } from "./support/pages";
import { freePort } from "./support/ports";
import { Program } from "./support/program";
import { Review } from "./support/review";
import { jsonLines, stepLog } from "./support/samples";
import { followRecipe, recipe } from "./support/sdk";

async function startNginx(folder: string, port: number, servers: string[]): Promise<Program> {
  const key = ["-keyout", `${folder}/privkey.pem`, "-out", `${folder}/fullchain.pem`];
  expect(await new Program("openssl", ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=localhost", "-addext", "subjectAltName=IP:127.0.0.1", ...key]).finish()).toBe(0);
  const site = (await readFile(path.join(root, "deploy/nginx.conf"), "utf8"))
    .replaceAll("server 127.0.0.1:3000;", servers.map((url) => `server ${new URL(url).host};`).join(" "))
    .replace("listen 443", `listen 127.0.0.1:${port}`)
    .replaceAll("/etc/ssl/stepmark", folder);
  const scratch = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((kind) => `${kind}_temp_path ${folder}/${kind};`).join(" ");
  await writeFile(`${folder}/nginx.conf`, `daemon off; master_process off; pid ${folder}/pid; events {} http { access_log off; ${scratch}\n${site} }`);
  return new Program("nginx", ["-e", "stderr", "-c", `${folder}/nginx.conf`]);
}

test("with Stepmark down, nginx logs the errors of all requests but those that hold a secret", async ({ playwright }) => {
  const [port, folder] = [await freePort(), await mkdtemp(path.join(os.tmpdir(), "stepmark-nginx-"))];
  const baseURL = `https://127.0.0.1:${port}`;
  const nginx = await startNginx(folder, port, [`http://127.0.0.1:${await freePort()}`]);
  const client = await playwright.request.newContext({ baseURL, ignoreHTTPSErrors: true });
  try {
    await expect(() => client.get("/healthz")).toPass();
    for (const address of ["/join/SECRET", "/sign-in/provider/return?code=SECRET&state=SECRET", "/sign-in?next=%2Fjoin%2FSECRET"]) {
      const headers = { referer: baseURL + address };
      const replies = [await client.get(address), await client.post(address, { data: "a=b" }), await client.get("/favicon.ico", { headers })];
      expect(replies.map((reply) => reply.status())).toEqual([502, 502, 502]);
      expect((await client.get("/metrics", { headers })).status()).toBe(404);
    }
    await client.get("/runs");
    await expect.poll(() => nginx.stderr).toContain("GET /runs");
    expect(nginx.stderr).not.toContain("SECRET");
  } finally {
    await client.dispose();
    await nginx.stop();
    await rm(folder, { recursive: true });
  }
});

test("sign-ins, a large upload, a queue, a live round and gRPC work through nginx", async ({ stepmark, newPerson }) => {
  const [port, folder] = [await freePort(), await mkdtemp(path.join(os.tmpdir(), "stepmark-nginx-"))];
  const baseURL = `https://127.0.0.1:${port}`;
  const serve = () => stepmark.listen("serve", "--public-url", baseURL, "--trusted-proxies", "127.0.0.1");
  const servers = await Promise.all([serve(), serve()]);
  const nginx = await startNginx(folder, port, servers.map(({ url }) => url));
  try {
    const [lead, ann] = [await newPerson({ baseURL, ignoreHTTPSErrors: true }), await newPerson({ baseURL, ignoreHTTPSErrors: true })];
    await expect(() => lead.request.get("/healthz")).toPass();
    await enter(lead, stepmark, "lena", "admin");
    const invitation = await stepmark.run(["user", "add", "ann", "--role", "reviewer"]);
    await open(ann, /\/join\/\S+/.exec(invitation)![0]);
    await ann.getByLabel("Password").fill(password);
    await load(ann, () => ann.keyboard.press("Enter"));
    expect(await lead.context().cookies()).toMatchObject([{ secure: true }]);
    expect((await lead.request.get("/metrics")).status()).toBe(404);

    // Past nginx's default limit, and axum's.
    const buffer = Buffer.from(jsonLines([stepLog(1)]) + `${" ".repeat(1023)}\n`.repeat(5000) + jsonLines([stepLog(2)]));
    await open(lead, "/imports");
    await load(lead, () => lead.getByLabel("Drop files here").setInputFiles({ name: "large.jsonl", mimeType: "text/plain", buffer }));
    const made = await lead.request.post("/api/v1/rounds", { data: { name: "One", reviewers: ["lena", "ann"], trajectory_ids: [1] } });
    expect(await made.json()).toMatchObject({ link: `${baseURL}/rounds/1` });
    await lead.request.post("/api/v1/queues", { data: { name: "Two", reviewers: ["lena", "ann"], trajectory_ids: [2] } });
    const taken = await Promise.all([lead, ann].map(async (page) => (await page.request.post("/calls/take_next", { data: { worklist: 2 } })).json()));
    expect(taken.sort()).toEqual([2, null]);

    for (const [page, key] of [[lead, "1"], [ann, "3"]] as const) {
      await open(page, "/trajectories/1?in=1");
      const review = new Review(page);
      while (await review.rubric.locator(".question.active", { hasText: "Was this step sound?" }).count()) await review.press("1");
      await load(page, () => review.press(key, key, "Enter"));
    }
    await lead.request.post("/api/v1/rounds/1/reveal");
    for (const page of [ann, lead]) await open(page, "/worklists/1/discussion");
    await follow(button(lead, "Present from here"));
    await load(lead, () => lead.keyboard.press("j"));
    await expect(ann.locator("#place")).toHaveText("Disagreement 2 of 2");
    // nginx takes the servers in turn, so each is asked only after a few polls.
    for (const { program } of servers) await expect.poll(() => program.stderr).toContain("/worklists/{id}/position");

    await follow(link(lead, "People"));
    await follow(link(lead, "Audit log"));
    await expect(lead.getByRole("row", { name: /lena reveal One/ })).toBeVisible();
    await expect(lead.getByRole("row", { name: /ann sign_in/ })).toBeVisible();
    // Her page would go on asking where the lead is.
    await ann.close();

    await open(lead, "/imports");
    const token = (await stepmark.run(["token", "create", "--user", "lena", "--traces-only"])).trim();
    await followRecipe(await recipe(lead, "OpenAI"), "OpenAI", token, { OTEL_EXPORTER_OTLP_CERTIFICATE: `${folder}/fullchain.pem` });
    await expect(lead.getByText("A trace has come.")).toBeVisible();
    expect(servers.map(({ program }) => program.stderr).join()).toContain("TraceService/Export");
    await lead.close();
  } finally {
    await nginx.stop();
    await rm(folder, { recursive: true });
  }
});
