// Keys land on the step and in the field that the reviewer sees.
import type { Page } from "@playwright/test";
import { expect, test } from "./fixtures";
import { enter, load, open } from "./support/pages";
import { Review } from "./support/review";
import { importRun, stepLog } from "./support/samples";
import { markSteps, startQueue } from "./support/worklists";

const POINTS = [2, 5, 9];

interface Answer {
  question: { span: string; criterion: string };
  value: string;
  note: string;
}

async function stored(page: Page, trajectory = 1, worklist: number | null = null): Promise<{ answers: Answer[]; decision_points: string[] }> {
  return (await page.request.post("/calls/load_grading", { data: { key: { trajectory, rubric_version: 1, worklist } } })).json();
}

test.beforeEach(async ({ stepmark, page }) => {
  await importRun(stepmark, "nightly", [1, 2, 3].map((task) => stepLog(task, 12)));
  await enter(page, stepmark, "lena", "lead");
  await markSteps(page, 3, POINTS);
});

test("under any keys, only the selected step is graded and typing stays text", async ({ page }) => {
  const review = new Review(page);
  const settle = () => page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
  const choices = async (trajectory: number) => {
    await expect(review.saveState).not.toHaveText("Saving…");
    const { answers } = await stored(page, trajectory);
    return answers.filter(({ question, value }) => question.span && value).map(({ question, value }) => `${question.span} ${question.criterion} ${value}`);
  };
  let graded = 0;
  for (const seed of [1, 2, 3]) {
    await open(page, `/trajectories/${seed}`);
    await review.press("j");
    let state = seed;
    const random = (below: number) => (state = (state * 48271) % 2147483647) % below;
    for (let turn = 0; turn < 45; turn++) {
      const act = ["j", "k", "p", "p", "[", "]", "End", "Escape", "1", "2", "1", "2", "find", "note"][random(14)];
      const before = await choices(seed);
      const selected = /\d+/.exec(await page.locator("#position").innerText())?.[0];
      if (act === "find") {
        const step = 2 + random(10);
        await review.press("/");
        // The last search may have been for the same text.
        await page.keyboard.insertText(`Page ${step} says`);
        await review.press("Enter");
        await expect(review.replay).toContainText(`Step ${step} of`);
        await review.transcript.focus();
      } else if (act === "note" && (await page.locator(".question.active").count())) {
        await review.press("n", "Control+a");
        await page.keyboard.type("d 1 jk");
        await expect(page.locator(".question.active .note")).toHaveValue("d 1 jk");
        await review.press("Escape");
      } else if (act !== "note") {
        await review.press(act);
      }
      await settle();
      const changed = (await choices(seed)).filter((choice) => !before.includes(choice));
      expect(changed.filter((choice) => !choice.startsWith(`${selected} `)), `seed ${seed}, turn ${turn}: ${act}`).toEqual([]);
      graded += changed.length;
    }
    expect((await stored(page, seed)).decision_points).toEqual(POINTS.map(String));
  }
  expect(graded).toBeGreaterThan(3);
});

test("a note typed during Play is kept whole, and Esc gives the keys back to the transcript", async ({ page }) => {
  const review = new Review(page);
  await open(page, "/trajectories/1?span=2");
  await page.getByLabel("Speed").selectOption("4");
  await review.transcript.focus();
  await review.press("Space", "n");
  const note = "did not add the needed date";
  await page.keyboard.type(note, { delay: 100 });
  await expect(review.saveState).toHaveText("Saved ✓");
  const { answers, decision_points } = await stored(page);
  expect([answers.map((answer) => answer.note), decision_points]).toEqual([[note], POINTS.map(String)]);

  const scrolled = () => review.transcript.evaluate((element) => element.scrollTop);
  const before = await scrolled();
  await review.press("Escape", "PageDown");
  await expect.poll(scrolled).toBeGreaterThan(before);
});

test("each Confirm moves on to the next decision, and the last to the whole", async ({ page }) => {
  const review = new Review(page);
  await startQueue(page, "lena", "No hindsight");
  await review.press("p");
  for (const next of POINTS.slice(1)) {
    await review.press("1", "Enter");
    await review.expectStep(next);
  }
  await load(page, () => review.press("1", "Enter"));
  await Promise.all([page.waitForResponse("**/calls/save_answers"), review.press("2")]);
  const { answers } = await stored(page, Number(/trajectories\/(\d+)/.exec(page.url())?.[1]), 1);
  expect(answers.map(({ question }) => question.criterion)).toEqual(["completion", "sound", "sound", "sound"]);
  expect(answers.slice(1).map(({ value }) => value)).toEqual(["yes", "yes", "yes"]);
});
