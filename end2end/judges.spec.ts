// Judges, against a scripted model. The trajectories and everyone's answers are generated.
import type { Page } from "@playwright/test";
import { test as base, expect } from "./fixtures";
import { ScriptedModel, says } from "./support/model";
import { button, confirm, enter, follow, link, open, ready, reload, select } from "./support/pages";
import { importRun } from "./support/samples";
import type { Stepmark } from "./support/stepmark";
import { Client } from "./support/team";

const rule = "A bare refusal fails too.";

/** With no reward. A third are rude, two ninths curt, and four ninths fine. */
const replyTo = (task: number) => (task % 3 === 0 ? "Go away." : task % 9 < 3 ? "Refused." : "Gladly.");
const shop = (count: number) =>
  Array.from({ length: count }, (_, task) => ({
    task_id: task,
    steps: [{ step_id: 1, role: "user", content: `Refund order ${task} to ann@example.com` }, { step_id: 2, content: replyTo(task) }],
  }));

/** It sees the curt ones for what they are only once it is told to. */
function judge(prompt: string): object {
  if (prompt.includes("Rewrite them")) return { explanation: "It forgives refusals.", instructions: rule };
  if (prompt.includes("Go away.")) return says("failed", "It insulted the customer.", "Go away.");
  return prompt.includes("Refused.") && prompt.includes(rule) ? says("failed", "It only refused.", "Refused.") : says("complete", "Nothing rude was said.");
}

const test = base.extend<{ model: ScriptedModel }>({
  model: async ({}, use) => {
    const model = new ScriptedModel(judge);
    await use(model);
    model.close();
  },
});

const addModel = async (stepmark: Stepmark, model: ScriptedModel) =>
  stepmark.run(["model", "add", "local", "--protocol", "openai", "--url", await model.listen(), "--model", "m"]);

/** A running job's page reloads itself. The last load is awaited, so that the next click does not take it for its own. */
async function reaches(page: Page, state: string): Promise<void> {
  await expect(page.locator("#standing .badge")).toHaveText(state, { timeout: 90_000 });
  await ready(page);
}

/** Fails the rude and the curt. */
async function reviewAll(reviewer: Client, id: number, queue: number): Promise<void> {
  for (;;) {
    const trajectory = await reviewer.json<number | null>("/calls/take_next", { worklist: queue });
    if (!trajectory) return;
    const isKind = JSON.stringify(await reviewer.json(`/api/v1/trajectories/${trajectory}`)).includes("Gladly.");
    const completion = isKind ? "complete" : "failed";
    const answer = (criterion: string, value: string) => ({ question: { span: "", criterion }, state: "answered", value, note: `I would say ${value}.` });
    const review = { trajectory, rubric_version: 1, worklist: queue };
    await reviewer.json("/calls/save_answers", { save: { id: "1", reviewer: id, review, answers: [answer("completion", completion), answer("process", "good")], submit: true } });
  }
}

test("a lead goes from a rubric through a judge, its check and a better version to a corrected rate", async ({ page, stepmark, server, model }) => {
  test.setTimeout(300_000);
  await enter(page, stepmark, "ada", "admin");
  const reviewers: Client[] = [];
  for (const name of ["ann", "bo"]) reviewers.push(await Client.make(stepmark, server.url, { name, role: "reviewer" }));
  await importRun(stepmark, "shop", shop(144));
  const sentence = page.locator(".key-sentence");

  await test.step("an admin adds an endpoint and tests it", async () => {
    await open(page, "/judges");
    await follow(link(page, "Add one"));
    await page.getByLabel("Name", { exact: true }).fill("local");
    await page.getByLabel("Base address").fill(await model.listen());
    await page.getByLabel("Model's id").fill("m");
    await follow(button(page, "Add"));
    await follow(button(page, "Test"));
    await expect(page.getByRole("status")).toContainText("It answered in");
  });

  await test.step("the judge's prompt and cost are shown, and it tries ten first", async () => {
    await open(page, "/rubrics/1");
    await follow(link(page, "Make a judge…"));
    await page.getByLabel("Name", { exact: true }).fill("Manners");
    await follow(button(page, "Make the judge"));
    await follow(link(page, "Judge a run…"));
    await expect(page.locator(".prompt").last()).toContainText("Refund order");
    await expect(page.locator(".prompt").last()).not.toContainText("ann@example.com");
    await follow(button(page, "Try ten first"));
    await reaches(page, "Trial done");
    await expect(page.locator("article")).toHaveCount(10);
    await follow(button(page, "Go on"));
    await reaches(page, "Done");
    expect(model.prompts).toHaveLength(1 + 144);
  });

  await test.step("it has no rate until people review a random sample, and is then worse than they are", async () => {
    await follow(link(page, "Its check against people"));
    await expect(sentence).toContainText("Not yet known");
    await expect(page.locator("#judged")).toContainText("No rate yet");
    await follow(button(page, "Queue the random sample"));
    for (const [place, reviewer] of reviewers.entries()) await reviewAll(reviewer, place + 2, 1);
    await open(page, "/judges/1");
    await expect(sentence).toContainText("Worse than a reviewer");
    await expect(page.getByRole("row", { name: "Precision on failures" })).toContainText("100.0%");
  });

  await test.step("its disagreements lead to a draft, which the lead accepts", async () => {
    await follow(link(page, /^Read its disagreements/));
    await expect(page.locator(".both-sides")).toContainText("Nothing rude was said.");
    await expect(page.locator(".both-sides")).toContainText("I would say failed.");
    await follow(button(page, "Let the model draft a change"));
    await reaches(page, "Done");
    await expect(page.getByLabel("Instructions")).toHaveValue(rule);
    await follow(button(page, "Accept, as its next version"));
  });

  await test.step("the new version is tried beside the old, and is as good as a reviewer", async () => {
    await follow(link(page, /^Try it on what people have reviewed/));
    await follow(button(page, "Start on all 110"));
    await reaches(page, "Done");
    await follow(link(page, "Its check against people"));
    await expect(page.locator("#beside")).toContainText(/Worse than a reviewer.*As good as a reviewer/);
    await follow(link(page, "Judge a run…"));
    await expect(page.locator("main")).toContainText("not paid for again: 110");
    await follow(button(page, "Start on all 144"));
    await reaches(page, "Done");
  });

  await test.step("once approved it decides, and the report gives the corrected rate", async () => {
    await follow(link(page, "Its check against people"));
    await follow(button(page, "Approve this version"));
    await open(page, "/runs/report?run=shop");
    await expect(sentence.first()).toContainText(/Corrected pass rate: 4\d\.\d%.*a random 110 of 144/);
    await expect(page.getByRole("region", { name: "The answer" })).toContainText("An approved model decided 34");
  });
});

test("a question's hits have quotes, and themes are proposed and counted", async ({ page, stepmark, server, model }) => {
  await enter(page, stepmark, "lena", "lead");
  await importRun(stepmark, "shop", shop(6));
  await addModel(stepmark, model);
  model.script = (prompt) => (prompt.includes("Go away.") ? says("yes", "Rude.", "Go away.") : says("no"));
  await open(page, "/trajectories?run=shop");
  await follow(link(page, "Ask a model…"));
  await page.getByLabel("A question").fill("Was it rude?");
  await follow(button(page.getByRole("form", { name: "Ask in plain words" }), "Preview"));
  await follow(button(page, "Start on all 6"));
  await reaches(page, "Done");
  await expect(page.locator("article blockquote")).toHaveText(["Go away.", "Go away."]);
  await follow(button(page, "Make it a criterion"));
  await expect(page.locator("main")).toContainText("Was it rude?");

  const ann = await Client.make(stepmark, server.url, { name: "ann", role: "reviewer" });
  await ann.json("/calls/add_comment", { trajectory: 1, span: "2", text: "So rude" });
  model.script = () => ({ explanation: "Manners.", themes: [{ name: "Rude", description: "Insults." }, { name: "Slow", description: "" }] });
  await open(page, "/notes?run=shop");
  await page.getByText("Propose themes…").click();
  await follow(button(page, "Propose themes"));
  await reaches(page, "Done");
  await page.getByLabel("Name").first().fill("Insults the customer");
  await page.getByRole("checkbox").last().uncheck();
  await follow(button(page, "Add these themes"));

  model.script = (prompt) => (prompt.includes("Go away.") ? says(["theme_1"], "Rude.", "Go away.") : prompt.includes("order 1 ") ? {} : says([]));
  await follow(link(page, "Count with a model…"));
  await follow(button(page.getByRole("form", { name: "Count the themes in them" }), "Preview"));
  await follow(button(page, "Start on all 6"));
  await reaches(page, "Done");
  await expect(page.locator("#groups tbody tr")).toHaveText([/Insults the customer\s*2 \/ 6/, /Fits none\s*3 \/ 6/, /Not judged\s*1 \/ 6/, /Unparsable\s*1 \/ 6/]);
});

test("a reviewer sees a judge's answer only where the queue suggests it", async ({ page, newPerson, stepmark, server, model }) => {
  const lead = await Client.make(stepmark, server.url, { name: "script", role: "lead" });
  await enter(page, stepmark, "lena", "lead");
  const ann = await newPerson();
  await enter(ann, stepmark, "ann", "reviewer");
  await importRun(stepmark, "shop", shop(1));
  await addModel(stepmark, model);
  await stepmark.run(["judge", "--run", "shop", "--model", "local", "--criterion", "completion"]);
  await lead.json("/api/v1/queues", { name: "Week", reviewers: ["ann"], trajectory_ids: [1] });

  await open(ann, "/trajectories/1?in=1");
  await link(ann, "Judges").click();
  await expect(ann.getByRole("dialog")).toContainText("once you have submitted");
  expect(await ann.content()).not.toContain("insulted");
  await open(page, "/queues/1");
  await select(page, "Show a judge's answer as a suggestion").selectOption({ index: 1 });
  await follow(button(page, "Set"));
  await reload(ann);
  await ann.getByText("A model suggests:").click();
  await expect(ann.getByText("It insulted the customer.")).toBeVisible();
});

test("a job survives an orderly stop and a crash, and only the calls that a crash cut off are made again", async ({ page, stepmark, server, model, pageErrors }) => {
  test.setTimeout(180_000);
  pageErrors.allow(/ERR_CONNECTION/);
  await enter(page, stepmark, "lena", "lead");
  await importRun(stepmark, "shop", shop(60));
  await addModel(stepmark, model);
  [model.delayMs, model.script] = [300, () => says("no")];
  await open(page, "/judges/jobs/new?run=shop&endpoint=1&question=Rude%3F");
  await follow(button(page, "Start on all 60"));
  await page.goto("about:blank");
  const repeated = () => model.prompts.length - new Set(model.prompts).size;
  await expect.poll(() => model.prompts.length).toBeGreaterThan(4);
  await server.restart();
  const before = model.prompts.length;
  await expect.poll(() => model.prompts.length, { timeout: 30_000 }).toBeGreaterThan(before + 4);
  expect(repeated()).toBe(0);
  await server.restart("SIGKILL");
  await page.goto("/judges/jobs/1");
  await reaches(page, "Done");
  await expect(page.locator("#groups")).toContainText("60 / 60");
  expect(repeated()).toBeLessThanOrEqual(4);
});

test("the gate and Compare wait for people's sample before they go by a judge's count", async ({ page, stepmark, server, model }) => {
  await enter(page, stepmark, "lena", "lead");
  const reviewers: Client[] = [];
  for (const name of ["ann", "bo"]) reviewers.push(await Client.make(stepmark, server.url, { name, role: "reviewer" }));
  await importRun(stepmark, "before", shop(18).map((record) => ({ ...record, reward: 1 })));
  await importRun(stepmark, "shop", shop(18));
  await addModel(stepmark, model);
  await stepmark.run(["judge", "--run", "shop", "--model", "local", "--criterion", "completion"]);
  await open(page, "/judges/1");
  await confirm(button(page, "Approve this version"));

  await open(page, "/compare?base=before&candidate=shop");
  await expect(page.locator("#sentence")).toContainText("its errors could explain it");
  await open(page, "/gate?run=shop&base=before");
  await expect(page.locator("[data-doubt]")).toContainText("A model decided 18 of 18 outcomes");
  await follow(link(page.locator("[data-doubt]"), "See the cause"));
  await follow(button(page, "Queue the random sample"));
  await open(page, "/gate?run=shop&base=before");
  await expect(page.locator("[data-doubt=unknown_outcome]")).toContainText("Have people finish it");
  for (const [place, reviewer] of reviewers.entries()) await reviewAll(reviewer, place + 2, 1);
  await open(page, "/gate?run=shop&base=before");
  await expect(page.locator("[data-doubt]")).toHaveCount(0);
  await expect(page.locator("main")).toContainText("It is worse, by more than chance explains");
});
