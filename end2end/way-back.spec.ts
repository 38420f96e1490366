// A lead renames, closes, archives and deletes, and is never at a dead end.
import { expect, test } from "./fixtures";
import { button, confirm, enter, follow, link, load, open, select } from "./support/pages";
import { Review } from "./support/review";
import { importRun, stepLog } from "./support/samples";
import { startQueue } from "./support/worklists";

test.beforeEach(async ({ stepmark, page }) => {
  await importRun(stepmark, "nightly", [stepLog(2), stepLog(4), stepLog(6)]);
  await enter(page, stepmark, "lena", "lead");
});

test("a queue stalls, is closed, archived, restored and deleted", async ({ page }) => {
  await startQueue(page, "lena");
  await open(page, "/trajectories/3");
  await expect(link(page, "Sample")).toBeVisible();
  await button(page, "Skip…").click();
  await page.getByLabel("Why are you skipping it?").fill("Unclear");
  await follow(button(page, "Skip and open the next"));
  await open(page, "/");
  await follow(link(page, /has stalled/));
  await follow(button(page, "Offer them again to those who skipped"));
  await expect(page.locator("#stalled")).toHaveCount(0);
  await confirm(button(page, "Take out").last());

  await follow(link(page, "Manage…"));
  await page.getByRole("textbox", { name: "Name" }).fill("Week 1");
  await follow(button(page, "Rename"));
  await confirm(button(page, "Close the queue"));
  await open(page, "/gate?run=nightly&min_pass_rate=0.9");
  await expect(page.getByRole("status")).toHaveText("Ship");
  await expect(page.locator("#notes")).toContainText("“Week 1” was closed");

  await open(page, "/manage?kind=queue&id=1");
  await follow(button(page, "Archive"));
  await open(page, "/");
  await expect(link(page, "Week 1")).toHaveCount(0);
  await open(page, "/queues");
  await follow(link(page, "Archived: 1"));
  await follow(button(page, "Restore"));
  await expect(page.getByRole("region", { name: "Delete" })).toContainText("Places in queues and rounds: 2");
  await confirm(button(page, "Delete"));
  await expect(page.getByText("None yet")).toBeVisible();
});

test("only what the page showed is deleted", async ({ page }) => {
  const review = new Review(page);
  await open(page, "/trajectories/1");
  await review.press("1", "1", "Enter");
  await expect(link(page, "Make a case")).toBeVisible();

  await open(page, "/removal?run=nightly");
  await page.getByLabel("Nothing added for").fill("30");
  await follow(button(page, "Delete"));
  await expect(page.getByText("This would delete 0 trajectories")).toBeVisible();

  await open(page, "/removal?run=nightly");
  await expect(page.getByText("This would delete 2 trajectories")).toBeVisible();
  await load(page, () => page.getByRole("checkbox").click());
  let question = "";
  page.once("dialog", (dialog) => (question = dialog.message()));
  await confirm(button(page, "Delete"));
  expect(question).toMatch(/^Delete 3 trajectories\?.*\nPeople's reviews: 1$/);
  await expect(page.getByText("No runs yet")).toBeVisible();
});

test("a dispute outside any queue is decided from its trajectory", async ({ page, stepmark, newPerson }) => {
  const other = await newPerson();
  await enter(other, stepmark, "ann", "reviewer");
  for (const [tab, keys] of [[page, ["1", "1"]], [other, ["4", "1", "2"]]] as const) {
    await open(tab, "/trajectories/1");
    await new Review(tab).press(...keys, "Enter");
    await expect(new Review(tab).saveState).toHaveText("Submitted ✓");
  }
  await open(page, "/");
  await follow(link(page, /you decide: 1/));
  await follow(link(page, /^refund-\d /));
  await button(page, "Disputed: decide…").click();
  await select(page, "Verdict").selectOption("failed");
  await select(page, "Why they differed").selectOption("slip");
  await follow(button(page, "Decide"));
  await expect(page.locator(".facts .outcome")).toContainText("Failed");
});

test("the list keeps its link, its filter and its page", async ({ page, pageErrors }) => {
  pageErrors.allow(/status of 400/);
  await page.setViewportSize({ width: 1280, height: 800 });
  for (const tag of ["needs-a-second-look", "policy-violation", "simulated-user-wrong", "for-the-weekly-report"]) {
    await page.request.post("/trajectories/tags", { form: { all: true, tag, on: true } });
  }
  await open(page, "/trajectories");
  expect((await link(page, /^refund-2 /).boundingBox())?.width).toBeGreaterThan(100);
  await page.getByLabel("Select refund-2").check();
  await button(page, "Side by side").click();
  await expect(page.getByRole("alert")).toHaveText("Tick exactly two");
  await open(page, "/trajectories?q=refund&min_steps=many");
  await expect(page.getByRole("alert")).toContainText("“min_steps” must be a whole number");
  await expect(page.getByRole("searchbox")).toHaveValue("refund");
});
