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
  await load(page, () => page.keyboard.press("Tab"));
  await expect(page.getByLabel("Errors: from")).toBeFocused();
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
  await page.getByText("More filters").click();
  await load(page, () => select(page, "Tag").selectOption("待查 & more"));
  await expect(heading).toHaveText("Trajectories 60");

  await page.getByLabel("Select refund-1", { exact: true }).check();
  await page.getByLabel("Tag to add or remove").fill("待查 & more");
  await follow(button(page, "Remove tag"));
  await expect(heading).toHaveText("Trajectories 59");
});

test("chips take filters off, columns are chosen, and the keys move through a preview", async ({ page }) => {
  const headings = page.getByRole("columnheader");
  await open(page, "/trajectories?outcome=failed&max_steps=5");
  await expect(headings.filter({ hasText: /Tokens|Theme/ })).toHaveCount(0);
  await follow(link(page, "Outcome: Failed"));
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Trajectories 5");

  await page.getByText("Columns", { exact: true }).click();
  for (const name of ["Time", "Group by task"]) await page.getByRole("checkbox", { name, exact: true }).check();
  await page.getByRole("checkbox", { name: "Steps", exact: true }).uncheck();
  await follow(button(page, "Show these"));
  await expect(headings).toHaveText(["Run", "Task", "Trial", "Outcome", "Suspicion", "Time", "Review"]);
  await expect(page.locator("tr.group")).toHaveCount(5);

  for (const key of ["j", "j", "j", "k", "x"]) await page.keyboard.press(key);
  await expect(page.getByRole("complementary", { name: "Preview" })).toContainText("Refund order 2.");
  await expect(page.getByLabel("Select refund-2")).toBeChecked();
  await load(page, () => page.keyboard.press("Enter"));
  await expect(page).toHaveTitle(/^refund-2 /);
});

test("a shared filter reaches another person, and the palette reaches a page, a run and a trajectory", async ({ stepmark, page, newPerson }) => {
  await open(page, "/trajectories?max_steps=3");
  await page.getByLabel("Name this filter").fill("Short");
  await follow(button(page, "Save filter"));
  await follow(button(page, "Share with everyone"));
  const ann = await newPerson();
  await enter(ann, stepmark, "ann", "reviewer");

  const goTo = async (words: string) => {
    await ann.keyboard.press("Control+k");
    await ann.keyboard.type(words);
    await load(ann, () => ann.keyboard.press("Enter"));
  };
  await goTo("night");
  await expect(ann).toHaveURL(/report\?run=nightly/);
  await goTo("night refund-7");
  await expect(ann).toHaveTitle(/^refund-7 /);
  await goTo("traject");
  await follow(link(ann, "Short · lena"));
  await expect(ann.getByRole("heading", { level: 1 })).toHaveText("Trajectories 3");
});
