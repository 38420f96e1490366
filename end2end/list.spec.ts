import { expect, test } from "./fixtures";
import { button, enter, follow, link, load, open, reload, select } from "./support/pages";
import { importRun, stepLog } from "./support/samples";

test.beforeEach(async ({ stepmark, page }) => {
  // Task N has N steps.
  const records = Array.from({ length: 60 }, (_, index) => stepLog(index + 1, index + 1));
  await importRun(stepmark, "nightly", records);
  await enter(page, stepmark, "lena", "lead");
  await open(page, "/trajectories");
});

test("the sort, page and filters live in the address", async ({ page }) => {
  const tasks = link(page.getByRole("table"), /^refund-/);
  const named = (...numbers: number[]) => numbers.map((number) => new RegExp(`^refund-${number} `));

  await follow(link(page, "Steps"));
  await follow(link(page, "Next"));
  await expect(page).toHaveURL(/page=2/);
  await reload(page);
  await expect(tasks).toHaveText(named(10, 9, 8, 7, 6, 5, 4, 3, 2, 1));

  await load(page, () => select(page, "Outcome").selectOption("Passed"));
  await page.getByText("More filters").click();
  await page.getByLabel("Steps: to").fill("7");
  await follow(button(page, "Apply"));
  await expect(tasks).toHaveText(named(6, 4, 2));

  const address = page.url();
  const state = Object.fromEntries(new URL(address).searchParams);
  expect(state).toEqual({ sort: "steps", desc: "true", outcome: "passed", max_steps: "7" });
  await follow(link(page, "Clear"));
  await expect(tasks).toHaveCount(50);
  await open(page, address);
  await expect(tasks).toHaveText(named(6, 4, 2));
  await expect(select(page, "Outcome")).toHaveValue("passed");
  await expect(page.getByLabel("Steps: to")).toHaveValue("7");
});

test("a tag goes on everything that matches, comes off ticked rows, and filters", async ({ page }) => {
  const heading = page.getByRole("heading", { level: 1 });
  await page.getByLabel("Select this page").check();
  await page.getByLabel("All 60 that match").check();
  await page.getByLabel("Tag to add or remove").fill("待查 & more");
  await follow(button(page, "Add tag"));
  await load(page, () => select(page, "Tag").selectOption("待查 & more"));
  await expect(heading).toHaveText("Trajectories 60");

  await page.getByLabel("Select refund-1", { exact: true }).check();
  await page.getByLabel("Tag to add or remove").fill("待查 & more");
  await follow(button(page, "Remove tag"));
  await expect(heading).toHaveText("Trajectories 59");
});
