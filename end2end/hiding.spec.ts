// These read what the server sends, not what the screen shows.
import type { Page } from "@playwright/test";
import { expect, test } from "./fixtures";
import { enter, load, parseCsv } from "./support/pages";
import { Review } from "./support/review";
import { importRun } from "./support/samples";
import { markSteps, startQueue } from "./support/worklists";

const steps = [1, 2, 3, 4, 5];
const record = {
  task_id: "t",
  instruction: "Refund the order",
  model: "zeta-9",
  reward: 0.4375,
  total_tokens: 987,
  final_answer: "ending",
  grader_note: "judgment",
  steps: steps.map((n) => ({ step_id: n, thought: `thought${n}`, action: "act", observation: `result${n}`, extra: `extra${n}` })),
};
const secrets = /thought\d|result\d|zeta|0\.4375|987 tokens|>987<|"ending|>ending|>judgment|"judgment/g;

/** The secrets in every reply that the page has had, and in whatever else can be asked about the trajectory. */
function watch(page: Page): () => Promise<string[]> {
  const bodies: Promise<string>[] = [];
  page.on("response", (response) => {
    if (!response.url().includes("/assets/")) bodies.push(response.text().catch(() => ""));
  });
  const spans = steps.flatMap((n) => [`${n}`, `${n}/thought`, `${n}/call`, `${n}/result`]);
  const addresses = [
    ...["/", "/trajectories", "/queues/1", "/export/trajectories", "/export/labels", "/export/verdicts"],
    ...["", "?rubric=1", "?span=5", "/transcript?chunk=0", "/span", "/source", "/outcome", "/timeline", "/instructions", "/trials"].map((rest) => `/trajectories/1${rest}`),
    ...spans.flatMap((span) => ["span?", "source?", "knowledge?", "content?field=body&part=0&"].map((start) => `/trajectories/1/${start}span=${span}`)),
  ];
  return async () => {
    for (const address of addresses) bodies.push((await page.request.get(address)).text());
    // A hit would show that the words are there, so it counts as sending them.
    for (const word of steps.map((n) => `result${n}`)) {
      const listed = await (await page.request.get(`/trajectories?q=${word}`)).text();
      if (!listed.includes("Nothing matches") && !listed.includes("No trajectories yet")) bodies.push(Promise.resolve(word));
    }
    bodies.push((await page.request.post("/calls/load_outline", { data: { trajectory: 1 } })).text());
    return [...new Set((await Promise.all(bodies)).join().match(secrets))].sort();
  };
}

test.beforeEach(async ({ stepmark, page }) => {
  await importRun(stepmark, "zeta-run", [record]);
  await enter(page, stepmark, "lena", "lead");
  await markSteps(page, 1, [2, 4]);
});

test("without hindsight, the server sends nothing past the decision at hand", async ({ stepmark, page }) => {
  const review = new Review(page);
  await startQueue(page, "lena", "No hindsight", "Hide the names");
  const sent = watch(page);
  expect(await sent()).toEqual(["result1", "thought1", "thought2"]);

  await review.press("1", "Enter");
  await expect(review.transcript).toContainText("thought4");
  await expect(review.replay).toContainText("of 4");
  expect(await sent()).toEqual(["result1", "result2", "result3", "thought1", "thought2", "thought3", "thought4"]);

  await load(page, () => review.press("1", "Enter"));
  const atTheEnd = await sent();
  expect(atTheEnd).toEqual(expect.arrayContaining(["result5", "0.4375"]));
  expect(atTheEnd).not.toContain("zeta");

  await review.press("Home", "p", "2", "1", "4", "3");
  await load(page, () => review.press("Enter"));
  expect(await sent()).toContain("zeta");
  const [first] = parseCsv(await stepmark.run(["export", "labels"]));
  expect(first).toMatchObject({ step: "2", criterion: "sound", first_value: "yes", value: "no" });
});

test("the outcome and machine scores can be withheld on their own", async ({ page }) => {
  await startQueue(page, "lena", "Hide the outcome");
  const sent = await watch(page)();
  expect(sent).toEqual(expect.arrayContaining(["result5", "zeta"]));
  expect(sent.filter((secret) => /4375|judgment/.test(secret))).toEqual([]);
});
