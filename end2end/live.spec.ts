import path from "node:path";
import { expect, root, test } from "./fixtures";
import { button, confirm, enter, follow, link, load, open, unfold } from "./support/pages";
import { Program } from "./support/program";
import { Review } from "./support/review";
import { importRun, jsonLines, stepLog } from "./support/samples";

test("a trace from the OpenTelemetry SDK grows on screen and can be graded", async ({ stepmark, server, page }) => {
  await enter(page, stepmark, "lena", "lead");
  const token = (await stepmark.run(["token", "create", "--user", "lena", "--traces-only"])).trim();
  const agent = new Program("env", [
    `OTEL_EXPORTER_OTLP_ENDPOINT=${server.url}`,
    `OTEL_EXPORTER_OTLP_HEADERS=Authorization=Bearer%20${token}`,
    "OTEL_EXPORTER_OTLP_COMPRESSION=gzip",
    "NO_PROXY=127.0.0.1",
    path.join(root, "end2end/sdk/.venv/bin/python"),
    path.join(root, "end2end/sdk/agent.py"),
  ]);
  stepmark.programs.push(agent);
  const traceId = await agent.printed(/[0-9a-f]{32}/);

  const review = new Review(page);
  await open(page, "/trajectories/1");
  await expect(review.transcript).toContainText("Looking the order up.");
  await expect(review.replay).toContainText("of 2");
  expect(await agent.finish("\n")).toBe(0);
  await expect(review.transcript).toContainText("The refund is on its way.");
  await expect(review.replay).toContainText("of 3");
  await expect(review.transcript.getByRole("definition").filter({ hasText: "退款" })).toBeVisible();

  await review.press("1", "1", "Enter");
  await expect(review.saveState).toHaveText("Submitted ✓");
  expect(await stepmark.json(["report", "--run", "sdk"])).toMatchObject({ trajectories: 2, passed: 2, damaged: 0 });

  const feedback = await page.request.post("/api/v1/feedback", { data: { trace_id: traceId, value: "thumbs_up" } });
  expect(await feedback.json()).toMatchObject({ trajectory_id: 1 });
  await open(page, "/trajectories/1");
  await follow(link(page, "Whole conversation"));
  await expect(page.getByText("请为订单 7 退款")).toHaveCount(1);
  await expect(page.getByText("The refund is on its way.")).toHaveCount(1);
  await expect(page.getByText("You are welcome.")).toBeVisible();

  await follow(link(page, "Grade as one…"));
  await expect(page.getByText("Conversations to join: 1. Their traces: 2.")).toBeVisible();
  await follow(button(page, "Join and open"));
  await expect(review.transcript.getByText("请为订单 7 退款", { exact: true })).toHaveCount(1);
  await expect(review.transcript.getByText("Agent turn")).toHaveCount(0);
  await expect(review.transcript).toContainText("You are welcome.");
  await expect(review.replay).toContainText("of 5");
  await review.press("1", "1", "Enter");
  await expect(review.saveState).toHaveText("Submitted ✓");
  expect(await stepmark.json(["report", "--run", "sdk (conversations)"])).toMatchObject({ trajectories: 1, passed: 1, whole: true });

  await open(page, "/runs/report?run=sdk");
  await follow(link(page, "Queue conversations…"));
  await expect(page.getByText("Joined earlier, with nothing new since: 1.")).toBeVisible();
  await follow(button(page, "Join and queue…"));
  await expect(page.getByRole("heading", { name: "New queue" })).toBeVisible();
});

test("the run's report leads to a gap, and the run can be deleted", async ({ stepmark, page }) => {
  await importRun(stepmark, "nightly", [stepLog(2), ...[1, 2, 5].map((step_id) => ({ session_id: "s", step_id, thought: "Hm" }))]);
  await enter(page, stepmark, "lena", "lead");
  await follow(link(page, "Runs"));
  await follow(link(page, "nightly"));
  await follow(link(page, "Leave them out"));
  await unfold(page);
  await expect(page.getByRole("term").filter({ hasText: "Trajectories" }).locator("+ dd")).toHaveText("1");
  await follow(link(page, "Show"));
  await expect(new Review(page).transcript.locator(".gap")).toContainText(/3.*4/);

  await open(page, "/runs/report?run=nightly");
  await page.getByText("Its versions, suite and rewards").click();
  await follow(link(page, "Delete…"));
  await expect(page.getByText("This would delete 2 trajectories")).toBeVisible();
  await confirm(button(page, "Delete"));
  await expect(page.getByText("No runs yet")).toBeVisible();
});

test("redaction is previewed, then applied to an upload", async ({ stepmark, page }) => {
  const text = jsonLines([{ ...stepLog(1), instruction: "退款 #W1234567 给 ann@example.com" }]);
  const drop = () =>
    load(page, () => page.getByLabel("Drop files here").setInputFiles({ name: "a.jsonl", mimeType: "text/plain", buffer: Buffer.from(text) }));
  await enter(page, stepmark, "lena", "lead");
  await open(page, "/redaction");
  await page.getByLabel("Name", { exact: true }).fill("order");
  await page.getByLabel("Regular expression").fill("#W\\d+");
  await follow(button(page, "Save"));
  await drop();
  await expect(page.getByText("2 distinct values would be replaced")).toBeVisible();

  await open(page, "/imports");
  await page.getByLabel("Redact before storing").check();
  await drop();
  await follow(link(page, "Open a"));
  await expect(link(page, /退款 <ORDER_1> 给 <EMAIL_1>/)).toBeVisible();
});
