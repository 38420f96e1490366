import type { Page } from "@playwright/test";
import { expect, test } from "./fixtures";
import { button, enter, follow, link, load, open } from "./support/pages";
import { Review } from "./support/review";
import { importRun, stepLog } from "./support/samples";
import { longTrace } from "./support/traces";

/** 120 steps, with the same words in a thought, in folded JSON, and at the end of a long result. */
function haystack(): object {
  const record = stepLog(2, 120) as { steps: object[] };
  const log = "nothing to report\n".repeat(300);
  Object.assign(record.steps[1], { thought: "Is the **gift** card valid?" });
  Object.assign(record.steps[59], { action_input: { order: { history: log.slice(0, 200), paid: "Gift card" } } });
  Object.assign(record.steps[109], { observation: `${log}gift card <i>已经退回原账户</i>\n${log}another gift card` });
  return record;
}

/** The highlighted hit and its step, if it is what the reader sees at that spot. */
function hit(page: Page): Promise<string | undefined> {
  return page.evaluate(() => {
    const [range] = [...(CSS.highlights.get("hit") ?? [])] as Range[];
    const box = range?.getClientRects()[0];
    const seen = box && document.elementFromPoint(box.left + 2, box.top + box.height / 2);
    return seen?.contains(range.startContainer) ? `${seen.closest<HTMLElement>(".step")?.dataset.step}: ${range}` : undefined;
  });
}

function searchFor(page: Page, text: string): Promise<void> {
  return load(page, async () => {
    await page.getByRole("searchbox").fill(text);
    await page.keyboard.press("Enter");
  });
}

test.beforeEach(async ({ stepmark, page }) => {
  await importRun(stepmark, "nightly", [stepLog(1), haystack()]);
  await enter(page, stepmark, "ann", "reviewer");
});

test("a search shows a snippet, which opens at its step with the hit unfolded", async ({ page }) => {
  await open(page, "/trajectories");
  await searchFor(page, '"card gift"');
  await expect(page.getByText("Nothing matches")).toBeVisible();
  await searchFor(page, "退回原账户");
  await expect(page.locator("#total")).toHaveText("1");
  await follow(link(page, /^Step 110 .*<i>已经 ?退回原账户/));
  await expect.poll(() => hit(page)).toBe("110: 退回原账户");

  const review = new Review(page);
  await review.press("j");
  await review.expectStep(111);
});

test("find walks through folded, unloaded and hidden text", async ({ page }) => {
  const review = new Review(page);
  const bar = page.getByRole("search", { name: "Find in this trajectory" });
  await review.open("refund-2");
  await button(review.outline, "Context").click();
  await review.press("/");
  await page.keyboard.type("gift card");
  const expected = ["2: gift card", "60: Gift card", "110: gift card", "110: gift card"];
  for (const [index, found] of expected.entries()) {
    await expect(bar.getByRole("status")).toHaveText(`${index + 1} of 4`);
    await expect.poll(() => hit(page)).toBe(found);
    await review.press("Enter");
  }
  await expect.poll(() => hit(page)).toBe(expected[0]);
  await review.press("Shift+Enter");
  await expect(bar.getByRole("status")).toHaveText("4 of 4");
  await expect.poll(() => hit(page)).toBe(expected[3]);

  await page.keyboard.type("z");
  await expect(bar.getByRole("status")).toHaveText("No matches");
  await review.press("Escape", "j");
  await expect(bar).toBeHidden();
  await review.expectStep(111);
});

test("a match in plumbing is offered in its details", async ({ stepmark, page }) => {
  await importRun(stepmark, "traced", [longTrace(3)]);
  await open(page, "/trajectories?q=state2");
  await follow(link(page.getByRole("table"), /state2/));
  await link(page, "In plumbing: show").click();
  await expect(page.getByRole("dialog")).toContainText("state2");
});

test("a filter is saved, used and removed", async ({ page }) => {
  const saved = page.getByRole("group", { name: "Saved filters" });
  await open(page, "/trajectories?q=gift&outcome=passed");
  await saved.getByLabel("Name this filter").fill("礼品卡 <b>");
  await follow(button(saved, "Save filter"));
  await open(page, "/trajectories");
  await follow(link(saved, "礼品卡 <b>"));
  await expect(page.getByRole("searchbox")).toHaveValue("gift");
  await expect(page.locator("#total")).toHaveText("1");
  await follow(button(saved, /^Remove the filter/));
  await expect(saved.getByRole("link")).toHaveCount(0);
});
