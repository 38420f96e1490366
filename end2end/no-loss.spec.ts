import type { Page } from "@playwright/test";
import { expect, test } from "./fixtures";
import { button, enter, load, open, signIn } from "./support/pages";
import { Review } from "./support/review";
import { importRun, stepLog } from "./support/samples";

test.beforeEach(async ({ stepmark, page }) => {
  await importRun(stepmark, "nightly", [stepLog(1), stepLog(2)]);
  await enter(page, stepmark, "ann", "reviewer");
  await open(page, "/trajectories/1");
});

/** The answers that the server holds, whatever the page shows. */
async function stored(page: Page, trajectory: number): Promise<string[]> {
  const key = { trajectory, rubric_version: 1, worklist: null };
  const grading = await (await page.request.post("/calls/load_grading", { data: { key } })).json();
  return grading.answers.map(({ value }: { value: string }) => value);
}

test("a save in flight when the reviewer moves on lands on its own trajectory", async ({ page }) => {
  const review = new Review(page);
  // The request is never answered, nor does it reach the server.
  await page.route("**/calls/save_answers", () => {}, { times: 1 });
  await load(page, () => page.reload());
  await review.press("3");
  await expect(review.saveState).toHaveText("Saving…");
  await open(page, "/trajectories/2");
  await review.press("1");
  await expect(review.saveState).toHaveText("Saved ✓");
  expect([await stored(page, 1), await stored(page, 2)]).toEqual([["partial"], ["complete"]]);
});

test("a save that lands while the page is loading again shows on the new page", async ({ page, context }) => {
  const other = await context.newPage();
  await open(other, "/trajectories");
  const waiting = () => other.evaluate(() => Object.keys(localStorage).filter((key) => key.includes("unsaved")).length);
  let releaseSave = () => {};
  const rendered = new Promise<void>((resolve) => (releaseSave = resolve));
  await page.route("**/calls/save_answers", (route) => rendered.then(() => route.continue()));
  await load(page, () => page.reload());
  await page.route("**/trajectories/1*", async (route) => {
    const withoutTheAnswer = await route.fetch();
    releaseSave();
    await expect.poll(waiting).toBe(0);
    await route.fulfill({ response: withoutTheAnswer });
  });
  const review = new Review(page);
  await review.press("3");
  await expect(review.saveState).toHaveText("Saving…");
  await load(page, () => page.reload());
  await expect(review.saveState).toHaveText("Saved ✓");
  await expect(review.rubric.getByRole("button", { name: /Partial/, pressed: true })).toBeVisible();
});

test("a submission whose reply is lost is retried, and makes one revision", async ({ page, pageErrors }) => {
  pageErrors.allow(/net::ERR_/);
  const review = new Review(page);
  // Routed from the start, since a route added just before a request can miss it.
  let losesReply = false;
  await page.route("**/calls/save_answers", async (route) => {
    if (!losesReply) return route.continue();
    losesReply = false;
    await route.fetch();
    await route.abort("connectionreset");
  });
  await review.press("1", "1");
  await expect(review.saveState).toHaveText("Saved ✓");
  losesReply = true;
  await review.press("Enter");
  await expect(review.saveState).toHaveText("Not saved");
  await expect(review.saveState).toHaveText("Submitted ✓");
  await load(page, () => page.reload());
  await expect(review.saveState).toHaveText("Submitted ✓");
  await expect(review.rubric.getByText("History")).toHaveCount(0);
});

test("answers given offline wait, and are saved when the connection is back", async ({ page, context, pageErrors }) => {
  pageErrors.allow(/net::ERR_INTERNET_DISCONNECTED/);
  const review = new Review(page);
  await context.setOffline(true);
  await review.press("3", "2");
  await expect(review.rubric.getByRole("alert")).toContainText("kept in this browser");
  await context.setOffline(false);
  await expect(review.saveState).toHaveText("Saved ✓");
  expect(await stored(page, 1)).toEqual(["partial", "acceptable"]);
});

test("answers outlive an expired sign-in, and never land under another account", async ({ stepmark, page, context, pageErrors }) => {
  pageErrors.allow(/401/);
  const review = new Review(page);
  await context.clearCookies();
  await review.press("3");
  await expect(review.rubric.getByRole("alert")).toContainText("Your sign-in has ended");

  const other = await context.newPage();
  await enter(other, stepmark, "bo", "reviewer");
  await page.waitForResponse("**/calls/save_answers");
  await page.waitForResponse("**/calls/save_answers");
  expect(await stored(other, 1)).toEqual([]);
  await context.clearCookies();
  await signIn(other, "ann");
  await expect(review.saveState).toHaveText("Saved ✓");
  expect(await stored(page, 1)).toEqual(["partial"]);
});

test("the same review in two tabs keeps the answers of both", async ({ page, context }) => {
  const [first, second] = [new Review(page), new Review(await context.newPage())];
  await open(second.page, "/trajectories/1");
  await first.press("3");
  await expect(first.saveState).toHaveText("Saved ✓");
  await button(second.rubric, /^How good/).click();
  await second.choose("Poor");
  await expect(button(second.rubric, /^How much.*Partial/)).toBeVisible();
  expect(await stored(page, 1)).toEqual(["partial", "poor"]);
});

test("a submission does not overtake a mark that is being taken back", async ({ page }) => {
  const review = new Review(page);
  await review.press("3", "2", "j");
  await review.markDecisionPoint();
  let letThrough = () => {};
  const submitted = new Promise<void>((resolve) => (letThrough = resolve));
  await page.route("**/calls/mark_steps", (route) => submitted.then(() => route.continue()));
  await review.press("d", "Enter");
  await expect(review.saveState).toHaveText("Saving…");
  letThrough();
  await expect(review.saveState).toHaveText("Submitted ✓");
});
