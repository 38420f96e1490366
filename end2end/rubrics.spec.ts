import type { Page } from "@playwright/test";
import { expect, test } from "./fixtures";
import { button, download, enter, follow, link, load, open, parseCsv, select } from "./support/pages";
import { Review } from "./support/review";
import { importRun, stepLog } from "./support/samples";

const scales = ["yes_no", "ordered", "category", "categories", "number", "text"];

/** Adds a criterion whose key is its scale. Its levels, if it has any, are `first` and `second`. */
async function addCriterion(page: Page, number: number, scale: string): Promise<void> {
  const form = page.getByRole("region", { name: `Criterion ${number}` });
  if (!(await form.isVisible())) await button(page, "Add a criterion").click();
  await form.getByLabel("Question").fill(`Asked as ${scale}?`);
  await form.getByLabel(/^Key/).first().fill(scale);
  await select(form, "Asked of").selectOption("trajectory");
  await select(form, "Scale").selectOption(scale);
  if (scale === "number") {
    await form.getByLabel("Lowest", { exact: true }).fill("-5");
    await form.getByLabel("What the lowest means").fill("Harmful");
    await form.getByLabel("What the highest means").fill("Helpful");
  } else if (scale !== "text") {
    for (const [index, name] of ["first", "second"].entries()) {
      const level = form.getByRole("group", { name: `Level ${index + 1}` });
      await level.getByLabel("Level", { exact: true }).fill(name);
      await level.getByLabel(/^Key/).fill(name);
      await level.getByLabel(/^Value/).fill(String(1 - index));
      await level.getByLabel("Anchor").fill(`When the ${name} ${scale} fits`);
    }
  }
}

test.beforeEach(async ({ stepmark, page }) => {
  await importRun(stepmark, "nightly", [stepLog(1)]);
  await enter(page, stepmark, "lena", "lead");
});

test("a rubric with every scale is written, goes through a file, and is answered", async ({ stepmark, page }) => {
  await open(page, "/rubrics/new");
  await expect(button(page, "Save")).toBeDisabled();
  await page.getByLabel("Rubric name").fill("Every scale");
  for (const [index, scale] of scales.entries()) await addCriterion(page, index + 1, scale);
  const preview = page.getByRole("group", { name: "Asked as ordered?" });
  await expect(preview).toContainText("When the second ordered fits");
  await follow(button(page, "Save"));

  const original = await download(link(page, "Download as a file"));
  const copy = original.replace("Every scale", "From a file");
  await open(page, "/rubrics");
  const upload = { name: "rubric.json", mimeType: "application/json", buffer: Buffer.from(copy) };
  await load(page, () => page.getByLabel("Import a file").setInputFiles(upload));
  expect(await download(link(page, "Download as a file"))).toBe(copy);

  const review = new Review(page);
  await review.open("refund-1");
  await load(page, () => select(page, "Rubric").selectOption("From a file v1"));
  await review.press("1", "2", "1", "1", "2", "]");
  const number = review.rubric.getByRole("textbox", { name: "Asked as number?" });
  await number.fill("11");
  await review.press("Enter", "Escape");
  await expect(review.rubric.getByRole("alert")).toContainText(/-5.*10/);
  await expect(number).toHaveValue("11");
  await number.fill("-2.5");
  await review.press("Enter");
  await review.rubric.getByRole("textbox", { name: "Asked as text?" }).fill("+看起来像公式");
  await button(review.rubric, /^Submit/).click();
  await expect(review.saveState).toHaveText("Submitted ✓");

  const labels = parseCsv(await stepmark.run(["export", "labels"]));
  expect(Object.fromEntries(labels.map(({ criterion, value }) => [criterion, value]))).toEqual({
    yes_no: "first",
    ordered: "second",
    category: "first",
    categories: "first;second",
    number: "-2.5",
    text: "'+看起来像公式",
  });
});

test("a rubric that has labels changes only by a new version", async ({ page }) => {
  const review = new Review(page);
  await review.open("refund-1");
  await review.press("1", "1", "Enter");
  await expect(review.saveState).toHaveText("Submitted ✓");

  await follow(link(review.rubric, "Default rubric v1"));
  const question = page.getByRole("region", { name: "Criterion 1" }).getByLabel("Question");
  await question.fill("Was this step allowed?");
  await follow(button(page, "Save"));
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Default rubric v2");
  await expect(question).toHaveValue("Was this step allowed?");

  await open(page, "/rubrics");
  await follow(link(page.getByRole("row", { name: "Default rubric" }), "v1"));
  await expect(question).toHaveValue("Was this step sound?");
});

test("the keyboard keeps its place when a choice redraws the editor", async ({ page }) => {
  await open(page, "/rubrics/new");
  const form = page.getByRole("region", { name: "Criterion 1" });
  await button(page, "Add a criterion").click();
  await select(form, "Scale").press("ArrowDown");
  await expect(button(form, "Add a level")).toBeVisible();
  await expect(select(form, "Scale")).toBeFocused();
});
