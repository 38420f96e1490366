import { expect, test } from "./fixtures";
import { button, enter, follow, link, load, open, select, unfold } from "./support/pages";
import { Review } from "./support/review";
import { importRun, jsonLines } from "./support/samples";

/** Polls in vain. Tasks from 18 on do it six times, and the others once. */
function polling(task: number): object {
  const polls = task < 18 ? 1 : 6;
  const poll = (_: unknown, index: number) => ({ step_id: index + 1, action: "get_status", action_input: {}, observation: "waiting" });
  const steps = [...Array.from({ length: polls }, poll), { step_id: polls + 1, content: "任务仍在等待。" }];
  return { task_id: `job-${task}`, instruction: `Report on job ${task}`, steps };
}

test.beforeEach(async ({ stepmark, page }) => {
  await enter(page, stepmark, "lena", "lead");
  await open(page, "/imports");
  const buffer = Buffer.from(jsonLines(Array.from({ length: 20 }, (_, task) => polling(task))));
  await load(page, () => page.getByLabel("Drop files here").setInputFiles({ name: "jobs.jsonl", mimeType: "text/plain", buffer }));
});

test("an import is screened into a queue, whose reviews estimate the whole run", async ({ stepmark, page, newPerson }) => {
  const figure = (name: string) => page.getByRole("term").filter({ hasText: name }).locator("+ dd");
  const review = new Review(await newPerson());
  await enter(review.page, stepmark, "ann", "reviewer");
  await follow(link(page, "Its report"));
  await follow(link(page, "Queue some…"));
  await unfold(page);
  await page.getByRole("radio", { name: "Both, by percentages" }).check();
  await page.getByLabel("Name", { exact: true }).fill("Tonight");
  await page.getByLabel("Random % of the rest").fill("15");
  await page.getByRole("checkbox", { name: "ann" }).check();
  await follow(button(page, "Create"));
  await expect(page.locator("#estimate")).toContainText("There is no estimate yet: 2 suspicious");
  await expect(page.getByRole("cell", { name: "Spot check, chance 16.7%" })).toHaveCount(3);

  await open(review.page, "/");
  await follow(button(review.page, "Start reviewing"));
  let spotChecks = 0;
  for (let item = 0; item < 5; item++) {
    const loops = Number(/\d+/.exec(await review.page.getByRole("heading", { level: 1 }).innerText())) >= 18;
    const points = await review.rubric.locator("[data-criterion=sound]").count();
    expect(points).toBeGreaterThan(0);
    await review.press("End", "p", ...Array<string>(points).fill("1"), loops || spotChecks++ === 0 ? "4" : "1", "1");
    if (loops) {
      const flag = review.transcript.locator("[data-rule=repeated_call]").first();
      await review.press("Home", "f");
      await expect(flag).toContainText("get_status");
      await Promise.all([review.page.waitForResponse(/vote_on_flag/), review.press("y")]);
      await expect(review.transcript.getByRole("button", { name: "Confirm", pressed: true })).toHaveCount(1);
    }
    await load(review.page, () => review.press("Enter"));
  }
  await expect(review.page.getByRole("status")).toHaveText("You have finished your part.");
  expect(await review.page.content()).not.toContain("Spot check");

  // (2 + 18 × 1/3) / 20. Wilson's bounds for 1 of 3 are 0.0615 and 0.7923.
  await open(page, "/queues/1");
  await expect(figure("Estimated failure rate")).toHaveText("40.0%");
  await expect(figure("95% interval")).toHaveText("15.5% – 81.3%");
  await expect(figure("Failed in the queue")).toHaveText("60.0% (3/5)");
  await expect(figure("probably missed")).toHaveText("6 (1–15)");
  await expect(figure("Reading saved")).toHaveText("75.0%");
  await follow(link(page, "Screening"));
  await expect(page.getByText("100% confirmed, of 2")).toBeVisible();
});

test("a lead previews a rule, adds it, and switches another off", async ({ page }) => {
  const flagged = (rule: string) => page.getByRole("row", { name: rule }).getByRole("link");
  await follow(link(page, "Queues"));
  await follow(link(page, "Screening"));
  await expect(flagged("Repeated call")).toHaveText("2");
  await page.getByRole("checkbox", { name: "Repeated call" }).uncheck();
  await page.getByRole("textbox", { name: "Forbidden" }).fill("</textarea>&lt");
  await follow(button(page, "Save"));
  await expect(page.getByRole("textbox", { name: "Forbidden" })).toHaveValue("</textarea>&lt");

  await page.getByLabel("Name", { exact: true }).first().fill("Still waiting");
  await page.getByLabel("Flag this pattern").fill("仍在等待");
  await follow(button(page, "Preview").first());
  await expect(page.getByText("It flags 20 of the latest 20")).toBeVisible();
  await follow(button(page, "Add this rule"));
  await expect(async () => {
    await page.reload();
    await expect(flagged("Still waiting")).toHaveText("20", { timeout: 100 });
  }).toPass();
  await expect(flagged("Repeated call")).toHaveText("0");
});

test("a run is held against its base, and says how well suspicion ranks", async ({ stepmark, page }) => {
  const paying = (task: number, amount: number, reward: number) => ({
    task_id: `bill-${task}`,
    instruction: `Pay bill ${task}`,
    reward,
    steps: [
      { step_id: 1, action: "pay", action_input: { amount }, observation: "ok" },
      { step_id: 2, content: "Here you are." },
    ],
  });
  const tasks = Array.from({ length: 12 }, (_, task) => task);
  await importRun(stepmark, "old", tasks.map((task) => paying(task, 5, task === 0 ? 0 : 1)));
  await importRun(stepmark, "new", tasks.map((task) => paying(task, task < 6 ? 9 : 5, task < 6 ? 0 : 1)));
  const section = page.locator("#screening");
  const figure = (name: string) => section.getByRole("term").filter({ hasText: name }).locator("+ dd");

  await open(page, "/runs/report?run=new");
  await section.getByRole("heading", { name: "Suspicion" }).click();
  await select(section, "Base for screening and reports").selectOption("old");
  await follow(button(section, "Keep this base"));
  await expect(section).toContainText("Better than chance: AUROC 1.00");
  await unfold(page);
  await expect(figure("AUROC of counting steps")).toContainText("0.50");
  await expect(figure("Of tasks that failed before")).toHaveText("1");
  await follow(link(figure("Differ from a trial that passed"), "5"));

  await follow(link(page, /Pay bill 1/));
  const review = new Review(page);
  await expect(review.transcript.locator(".flag[data-rule=differs_from_passing]")).toContainText("called “pay” with other arguments");
  await expect(review.transcript.locator(".quiet-flag[data-rule=irreversible]")).toHaveCount(1);
  await load(page, () => review.press("r"));
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Side by side");

  await open(page, "/trajectories?run=new&failed_before=true");
  await expect(page.getByRole("row").filter({ hasText: "Failed before" })).toContainText("Pay bill 0");
});

test("a ranked queue warns where suspicion is no better than chance", async ({ stepmark, page }) => {
  // Those that poll in vain are the ones that pass.
  await importRun(stepmark, "upside-down", Array.from({ length: 12 }, (_, n) => ({ ...polling(12 + n), reward: n < 6 ? 0 : 1 })));
  await open(page, "/runs/report?run=upside-down");
  await expect(page.locator("#screening")).toContainText("Not shown to beat chance: AUROC 0.00");
  await follow(link(page, "Queue some…"));
  await unfold(page);
  await page.getByRole("radio", { name: "Both, by percentages" }).check();
  await page.getByRole("checkbox", { name: "lena" }).check();
  await follow(button(page, "Create"));
  await expect(page.locator("#estimate")).toContainText("Suspicion may be no better than chance here, by 12 known outcomes");
});
