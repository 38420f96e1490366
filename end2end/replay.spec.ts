import { expect, test } from "./fixtures";
import { stopClock } from "./support/clock";
import { button, enter, link, open, reload, select } from "./support/pages";
import { Review } from "./support/review";
import { importRun, stepLog } from "./support/samples";

test.beforeEach(async ({ stepmark, page }) => {
  await importRun(stepmark, "nightly", [stepLog(1, 120)]);
  await enter(page, stepmark, "ann", "reviewer");
});

test("keys, buttons and the outline move through the steps", async ({ page }) => {
  const review = new Review(page);
  await review.open("refund-1");
  await review.press(":");
  await review.expectStep(1);
  await expect(review.transcript.getByText("Page 1 says <b>delivered</b>")).toBeVisible();

  await review.press("j", "ArrowRight", "j", "k");
  await review.expectStep(3);
  await button(review.replay, "Next step").click();
  await review.expectStep(4);
  await button(review.replay, "Previous step").click();
  await review.expectStep(3);
  await button(review.outline, /Thought 5$/).click();
  await review.expectStep(5);
  await review.press("End");
  await review.expectStep(120);

  await expect(button(review.outline, /Thought 120$/)).toBeVisible();
  await button(review.outline, "Reasoning").click();
  await expect(button(review.outline, /Thought \d+$/)).toHaveCount(0);
});

test("play moves on until it is paused or reaches the end", async ({ page }) => {
  const review = new Review(page);
  await review.open("refund-1");
  await review.press(":");
  await stopClock(page);

  await button(review.replay, "Play").click();
  await expect(button(review.replay, "Pause")).toBeVisible();
  await page.clock.runFor(4_500);
  await review.expectStep(3);
  await button(review.replay, "Pause").click();
  await page.clock.runFor(10_000);
  await review.expectStep(3);

  await review.replay.getByRole("slider").fill("118");
  await button(review.replay, "Play").click();
  await page.clock.runFor(10_000);
  await expect(review.replay).toContainText("Step 120 of 120");
  await expect(button(review.replay, "Play")).toBeVisible();
});

test("every step has its own link, and the address follows the replay", async ({ page }) => {
  const review = new Review(page);
  await review.open("refund-1");
  await review.replay.getByRole("slider").fill("100");
  await review.expectStep(100);
  const address = (await link(review.transcript, "Link to step 100").getAttribute("href"))!;
  await expect(page).toHaveURL(address);
  await reload(page);
  await review.expectStep(100);

  await review.press("Home");
  await review.expectStep(1);
  await open(page, address);
  await review.expectStep(100);
});

test("stepping forward keeps the next step in view, and scrolling takes the selection along", async ({ page }) => {
  const review = new Review(page);
  await review.open("refund-1");
  await review.press(":");
  for (let step = 2; step <= 40; step++) {
    await review.press("j");
    await review.expectStep(step);
    await expect(link(review.transcript, `Link to step ${step + 1}`)).toBeInViewport({ ratio: 1 });
  }

  await review.transcript.hover();
  await page.mouse.wheel(0, 1_500);
  await expect(review.replay).not.toContainText("Step 40 of ");
  await expect(review.transcript.locator(".step.current")).toBeInViewport();
});

test("the keys still work after a click on a step's link or a change of speed", async ({ page }) => {
  const review = new Review(page);
  await review.open("refund-1");
  await review.press(":");
  await select(review.replay, "Speed").press("ArrowUp");
  await expect(select(review.replay, "Speed")).toHaveValue("0.5");
  await review.press("j", "j");
  await review.expectStep(3);

  await link(review.transcript, "Link to step 2").click();
  await review.expectStep(2);
  await review.press("Space");
  await expect(button(review.replay, "Pause")).toBeVisible();
});
