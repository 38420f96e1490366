import { expect, test } from "./fixtures";
import { enter, load, parseCsv, reload } from "./support/pages";
import { Review } from "./support/review";
import { importRun, stepLog } from "./support/samples";
import { markSteps, startQueue } from "./support/worklists";

const spoken = { step_id: 6, content: "好的 👩‍💻 I **refunded** `order_7` & left." };

test.beforeEach(async ({ stepmark, page }) => {
  const record = (task: number) => {
    const log = stepLog(task, 5) as { steps: object[] };
    return { ...log, steps: [...log.steps, spoken] };
  };
  await importRun(stepmark, "nightly", [1, 2, 3].map(record));
  await enter(page, stepmark, "lena", "lead");
  await markSteps(page, 3, [2, 3, 5]);
  await startQueue(page, "lena");
});

test("three decision points are graded, and the next trajectory is open, in at most 12 keys", async ({ stepmark, page }) => {
  const review = new Review(page);
  const keys = ["p", "1", "1", "1", "1", "1", "2", "Enter"];
  expect(keys.length).toBeLessThanOrEqual(12);
  await load(page, () => review.press(...keys));
  await expect(page.getByRole("heading", { level: 1 })).toContainText("Refund order 2");
  const labels = parseCsv(await stepmark.run(["export", "labels"]));
  expect(labels.map(({ step, value }) => `${step} ${value}`)).toEqual(["2 yes", "3 yes", "5 yes", " complete", " good", " none"]);
});

test("a failure is diagnosed, quoted, undone, and later revised with its history", async ({ stepmark, page }) => {
  const review = new Review(page);
  await review.press("1", "1", "1", "4", "1", "u");
  await expect(review.rubric.getByRole("group", { name: /^How good/ })).toBeVisible();
  await review.press("3", "Home", "j", "j", "j", "x");
  await expect(review.rubric.getByRole("group", { name: /environment or the evaluation/ })).toBeVisible();
  await review.press("1");

  // From inside the text after the emoji to the end of the code, across rendered Markdown.
  await review.transcript.getByText("好的").evaluate((paragraph) => {
    const [start, end] = [paragraph.firstChild!, paragraph.lastChild!];
    getSelection()!.setBaseAndExtent(start, start.textContent!.indexOf("👩"), end, " & le".length);
  });
  await review.press("q", "3", "2");
  await load(page, () => review.press("Enter"));
  const labels = async () => parseCsv(await stepmark.run(["export", "labels"])).slice(3);
  expect(await labels()).toMatchObject([
    { criterion: "completion", value: "failed" },
    { criterion: "process", value: "poor" },
    { criterion: "first_wrong", step: "4" },
    { criterion: "blame", value: "agent" },
    { criterion: "cause", value: "tool_arguments", evidence: "👩‍💻 I refunded order_7 & le" },
    { criterion: "shortfall", value: "strategy" },
  ]);

  await load(page, () => review.press("b"));
  await review.press("[", "1");
  await load(page, () => review.press("Enter"));
  await load(page, () => review.press("b"));
  await review.rubric.getByText("History").click();
  await expect(review.rubric.getByRole("listitem").last()).toContainText("Strategy → Ability");
  expect((await labels())[5]).toMatchObject({ value: "ability", first_value: "strategy" });
});

test("shortcuts rest while typing or composing, and comments and skips are kept", async ({ page }) => {
  const review = new Review(page);
  await page.evaluate(() => dispatchEvent(new KeyboardEvent("keydown", { key: "1", isComposing: true })));
  await review.press("c");
  await page.keyboard.type("j1 x");
  await review.press("Control+Enter");
  await expect(review.rubric.getByRole("listitem")).toContainText("j1 x");
  await reload(page);
  await review.expectStep(1);
  await expect(review.rubric.getByRole("listitem")).toContainText("j1 x");
  await expect(review.rubric.getByRole("button", { name: /^Submit/ })).toContainText("5 to answer");

  await review.press("l");
  await page.keyboard.type("I wrote this task");
  await load(page, () => review.press("Enter"));
  await expect(page.getByRole("heading", { level: 1 })).toContainText("Refund order 2");
  await page.goto("/queues/1");
  await expect(page.getByRole("row", { name: "I wrote this task" })).toContainText("refund-1");
});
