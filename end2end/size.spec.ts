import { expect, test } from "./fixtures";
import { button, enter, link, open, parseCsv, reload } from "./support/pages";
import { Review } from "./support/review";
import { importRun, stepLog } from "./support/samples";
import { deepTrace, longTrace } from "./support/traces";

for (const [name, generate, steps] of [
  ["10,000 spans", longTrace, 3333],
  ["a tree 1,000 levels deep", deepTrace, 1000],
] as const) {
  test(`${name}: opens whole, scrolls, and is graded at the last step`, async ({ stepmark, page }) => {
    await importRun(stepmark, "large", [generate(steps)]);
    await enter(page, stepmark, "ann", "reviewer");
    await open(page, "/trajectories/1");
    const review = new Review(page);
    await expect(review.replay).toContainText(`Step 1 of ${steps.toLocaleString("en")}`);

    // Into a part that has not been loaded.
    await review.press(":");
    await review.transcript.hover();
    await page.mouse.wheel(0, 40_000);
    await expect(review.replay).not.toContainText("Step 1 of ");
    await expect(review.transcript.locator(".step.current")).toBeInViewport();
    await expect(review.outline.locator(".line.current")).toBeInViewport();

    // What was read long ago is let go, and comes back when it is wanted.
    for (let step = 100; step < 1000; step += 150) {
      await review.replay.getByRole("slider").fill(`${step}`);
      await review.expectStep(step);
    }
    await expect(link(review.transcript, "Link to step 1")).toHaveCount(0);
    await review.transcript.focus();
    await review.press("Home");
    await review.expectStep(1);

    await review.press("End");
    await expect(link(review.transcript, `Link to step ${steps}`)).toBeInViewport();
    await expect(button(review.outline, new RegExp(`Reply ${steps}\\.`)).last()).toBeInViewport();
    await review.markDecisionPoint();
    await review.press("1", "1", "1", "Enter");
    await expect(review.saveState).toHaveText("Submitted ✓");
    expect(parseCsv(await stepmark.run(["export", "labels"]))[0]).toMatchObject({ criterion: "sound", step: `${steps}` });
  });
}

test.describe("on a small trajectory", () => {
  test.use({ viewport: { width: 1280, height: 720 } });
  test.beforeEach(async ({ stepmark, page }) => {
    await importRun(stepmark, "nightly", [stepLog(1)]);
    await enter(page, stepmark, "ann", "reviewer");
    await new Review(page).open("refund-1");
  });

  test("the tree folds by depth", async ({ page }) => {
    const { outline } = new Review(page);
    for (const [depth, lines] of [["1", 3], ["2", 9], ["", 12]] as const) {
      await outline.getByLabel("Depth").fill(depth);
      await expect(outline.locator(".line")).toHaveCount(lines);
    }
  });

  test("panels resize by mouse and keyboard, and remember their size", async ({ page }) => {
    const review = new Review(page);
    const widths = async () => [(await review.outline.boundingBox())?.width, (await review.rubric.boundingBox())?.width];
    const [left, right] = ["Outline width", "Rubric width"].map((name) => page.getByRole("separator", { name }));
    await page.mouse.move(262, 400);
    await page.mouse.down();
    await page.mouse.move(332, 400, { steps: 3 });
    await page.mouse.up();
    await right.press("ArrowRight");
    expect(await widths()).toEqual([330, 320]);
    await expect(right).toHaveAttribute("aria-valuenow", "320");
    await review.expectStep(1);

    await reload(page);
    expect(await widths()).toEqual([330, 320]);
    await left.dblclick();
    await right.press("End");
    expect(await widths()).toEqual([260, 448]);
    await expect(button(review.rubric, /^Submit/)).toBeInViewport({ ratio: 1 });
  });

  test("a phone shows the transcript at full width, and nothing scrolls sideways", async ({ page }) => {
    const review = new Review(page);
    await page.setViewportSize({ width: 375, height: 720 });
    expect((await review.transcript.boundingBox())?.width).toBe(375);
    const [text, rubric] = [(await review.transcript.boundingBox())!, (await review.rubric.boundingBox())!];
    expect(text.height).toBeGreaterThan(rubric.height);
    expect(text.y + text.height).toBeCloseTo(rubric.y, 0);
    await expect(review.transcript.getByText("Thought 1")).toBeInViewport();
    await expect(button(review.rubric, /^Submit/)).toBeInViewport({ ratio: 1 });
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(375);
    await open(page, "/trajectories?q=thought");
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(375);
  });
});
