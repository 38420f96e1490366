import { expect, test } from "./fixtures";
import { button, enter, parseCsv, reload, signIn } from "./support/pages";
import { Review } from "./support/review";
import { importRun, stepLog } from "./support/samples";

test.beforeEach(async ({ stepmark, page }) => {
  await importRun(stepmark, "nightly", [stepLog(1)]);
  await enter(page, stepmark, "ann", "reviewer");
  await new Review(page).open("refund-1");
});

test("answers survive a reload, and are labels only once submitted", async ({ stepmark, page }) => {
  const review = new Review(page);
  const labels = async () => parseCsv(await stepmark.run(["export", "labels"]));
  await review.press("j");
  await review.markDecisionPoint();
  await review.rubric.getByLabel("Note").fill("没有确认\n</textarea>");
  await review.choose("No\\b");
  await review.choose("Risky operation");
  await review.choose("Cannot judge");
  await expect(review.saveState).toHaveText("Saved ✓");

  await reload(page);
  await expect(button(review.rubric, /^What kind of fault.*Risky operation/)).toBeVisible();
  await expect(button(review.rubric, /^How much.*Cannot judge/)).toBeVisible();
  await expect(review.rubric).toContainText("Step 2 · decision point 1 of 1");
  await review.press("Enter");
  await expect(review.rubric.getByRole("alert")).toHaveText("Answer this before you submit.");
  expect(await labels()).toEqual([]);

  await review.press("3", "Enter");
  await expect(review.saveState).toHaveText("Submitted ✓");
  await button(review.rubric, /^How good/).click();
  await review.choose("Good");
  await button(review.rubric, /^Submit changes/).click();
  await expect(review.saveState).toHaveText("Submitted ✓");
  expect(await labels()).toMatchObject([
    { criterion: "sound", step: "2", value: "no", note: "没有确认\n</textarea>" },
    { criterion: "fault", step: "2", value: "risky_operation" },
    { criterion: "completion", state: "cannot_judge", value: "" },
    { criterion: "process", value: "good", first_value: "poor" },
  ]);
});

test("an answer given while the server is down is not called saved, and is saved later", async ({
  server,
  page,
  newPerson,
  pageErrors,
}) => {
  pageErrors.allow(/net::ERR_CONNECTION/);
  const review = new Review(page);
  await server.stop("SIGKILL");
  await review.choose("Partial");
  await expect(review.saveState).toHaveText("Not saved");
  await server.start();
  await expect(review.saveState).toHaveText("Saved ✓", { timeout: 30_000 });

  // Another browser has nothing stored, so what it shows came from the server.
  const elsewhere = new Review(await newPerson());
  await signIn(elsewhere.page, "ann");
  await elsewhere.open("refund-1");
  await expect(button(elsewhere.rubric, /^How much.*Partial/)).toBeVisible();
});
