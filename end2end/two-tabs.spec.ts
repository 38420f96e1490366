// A second tab, a second browser or a second lead replaces nobody's work unseen.
import type { Page } from "@playwright/test";
import { expect, test } from "./fixtures";
import { button, confirm, enter, follow, open, reload, select, signIn } from "./support/pages";
import { Review } from "./support/review";
import { importRun, stepLog } from "./support/samples";

test.beforeEach(async ({ stepmark, page, pageErrors }) => {
  pageErrors.allow(/net::ERR_INTERNET_DISCONNECTED|status of (400|409)/);
  await importRun(stepmark, "nightly", [stepLog(1), stepLog(2)]);
  await enter(page, stepmark, "lena", "admin");
});

async function labels(page: Page): Promise<string[]> {
  const { items } = await (await page.request.get("/api/v1/labels")).json();
  return items.map(({ value, note }: { value: string; note: string }) => `${value} ${note}`.trim());
}

async function twoTabs(page: Page, address: string): Promise<[Page, Page]> {
  const other = await page.context().newPage();
  for (const each of [page, other]) await open(each, address);
  return [page, other];
}

test("two answers given offline end in a conflict that is seen", async ({ page, context }) => {
  const reviews = (await twoTabs(page, "/trajectories/1")).map((each) => new Review(each));
  await context.setOffline(true);
  await reviews[0].press("1");
  await reviews[1].press("3");
  await context.setOffline(false);
  const clashes = async () => Promise.all(reviews.map((review) => button(review.rubric, "Keep mine").count()));
  await expect.poll(async () => (await clashes()).toSorted()).toEqual([0, 1]);
  const loser = (await clashes()).indexOf(1);
  await expect(reviews[loser].saveState).toHaveText("Not saved");
  await expect(reviews[loser].rubric.getByRole("alert")).toContainText(/Complete.*Partial|Partial.*Complete/);
  await button(reviews[loser].rubric, "Keep mine").click();
  await expect(reviews[loser].saveState).toHaveText("Saved ✓");
  await reload(page);
  await expect(button(page, new RegExp(`^How much.*${["Complete", "Partial"][loser]}`))).toBeVisible();
});

test("an offline submission outlives a later edit, and gives way to a newer review", async ({ page, context, newPerson }) => {
  const review = new Review(page);
  await open(page, "/trajectories/1");
  await context.setOffline(true);
  await review.press("1", "1", "Enter", "[", "[", "2");
  await context.setOffline(false);
  await expect(button(page, /^Submit changes/)).toBeVisible();
  await expect(review.saveState).toHaveText("Saved ✓");
  expect(await labels(page)).toEqual(["complete", "good"]);

  await context.setOffline(true);
  await review.press("Enter");
  const newer = new Review(await newPerson());
  await signIn(newer.page, "lena");
  await open(newer.page, "/trajectories/1");
  await newer.press("[", "[", "n");
  await newer.page.keyboard.type("Looked again");
  await newer.press("Escape", "Enter");
  await expect(newer.saveState).toHaveText("Submitted ✓");
  await context.setOffline(false);
  await expect(review.rubric.getByRole("alert")).toContainText("Looked again");
  await button(page, "Drop mine").click();
  await expect(review.saveState).toHaveText("Submitted ✓");
  expect(await labels(page)).toEqual(["complete", "acceptable Looked again"]);
  await page.getByText("History").click();
  await expect(review.rubric.getByRole("heading", { name: /^Revision 2 .*20\d\d/ })).toBeVisible();
});

test("a rubric's editors merge, mark a stale translation, and do not change a question unseen", async ({ page, context }) => {
  const review = new Review(await context.newPage());
  await open(review.page, "/trajectories/1");
  const [first, second] = await twoTabs(page, "/rubrics/1");
  const question = (tab: Page, number: number) => tab.getByRole("region", { name: `Criterion ${number}`, exact: true }).getByLabel("Question", { exact: true });
  await question(first, 1).fill("Was it wise?");
  await expect(first.getByText("wording may be out of date")).toHaveCount(1);
  await expect(first.getByRole("region", { name: "Preview" })).toContainText("Was it wise?");
  await follow(button(first, "Save"));
  await question(second, 1).fill("Was it kind?");
  await question(second, 2).fill("What went wrong here?");
  await button(second, "Save").click();
  await expect(second.getByRole("alert")).toContainText("saved is “Was it wise?”, and yours is “Was it kind?”");
  await follow(button(second, "Keep mine"));
  await expect(question(second, 1)).toHaveValue("Was it kind?");
  await open(first, "/rubrics");
  await expect(first.getByText("Translations that may be out of date: 2")).toBeVisible();

  await review.press("1");
  await expect(review.rubric.getByRole("alert")).toContainText("The rubric was reworded");
  const keepMine = button(review.rubric, "Keep mine");
  await expect(async () => {
    // After a slow save it is gone, and there is only the waiting left.
    if (await keepMine.isVisible()) await keepMine.click({ timeout: 2000 });
    await expect(review.saveState).toHaveText("Saved ✓", { timeout: 2000 });
  }).toPass();
});

test("a stale form is merged, or shows both versions in its own words", async ({ page }) => {
  const [first, second] = await twoTabs(page, "/gate");
  await first.getByLabel("Least pass rate").fill("80");
  await first.getByLabel("Most that cost may rise").fill("33");
  await follow(button(first, "Save"));
  await second.getByLabel("A drop blocks").fill("");
  await second.getByLabel("Least pass rate").fill("60");
  await button(second, "Save").click();
  await expect(second.getByRole("alert")).toHaveText("“A drop blocks if p is below” needs a value.");
  await second.getByLabel("A drop blocks").fill("0.01");
  await button(second, "Save").click();
  await expect(second.getByRole("alert").getByRole("cell")).toHaveText(["Least pass rate, %", "80", "60"]);
  await follow(button(second, "Keep mine"));
  await reload(first);
  for (const [label, value] of [["Least pass rate", "60"], ["Most that cost may rise", "33"], ["A drop blocks", "0.01"]]) {
    await expect(first.getByLabel(label)).toHaveValue(value);
  }

  await first.getByLabel("Least pass rate").fill("70");
  await follow(button(first, "Save"));
  await second.getByLabel("Least pass rate").fill("50");
  await second.getByLabel("A drop blocks").fill("0.02");
  await button(second, "Save").click();
  await follow(button(second, "Drop mine"));
  await expect(second.getByLabel("Least pass rate")).toHaveValue("70");
  await expect(second.getByLabel("A drop blocks")).toHaveValue("0.02");
});

test("reloading repeats nothing and loses nothing", async ({ page, stepmark }) => {
  await stepmark.run(["user", "add", "ann", "--role", "reviewer", "--password-stdin"], "a long password\n");
  await open(page, "/users");
  await expect(page).toHaveTitle("People · Stepmark");
  await select(page, "Role to invite").selectOption("lead");
  await follow(button(page, "Make an invitation link"));
  await expect(page.getByLabel("Shown once")).toHaveValue(/\/join\//);
  // There is one such button, since she cannot reset her own.
  await confirm(button(page, "Reset password"));
  const link = await page.getByLabel("Shown once").inputValue();
  await reload(page);
  await expect(page.getByLabel("Shown once")).toHaveCount(0);
  await expect(button(page, "Withdraw")).toHaveCount(2);
  expect((await page.request.get(link)).ok()).toBe(true);

  await open(page, "/trajectories/1");
  await page.getByLabel("Comment", { exact: true }).fill("Half a thought");
  await open(page, "/trajectories/2");
  await expect(page.getByLabel("Comment", { exact: true })).toHaveValue("");
  await open(page, "/trajectories/1");
  await expect(page.getByLabel("Comment", { exact: true })).toHaveValue("Half a thought");
});
