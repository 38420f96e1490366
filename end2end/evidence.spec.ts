// Passed, whole and Ship rest on evidence, and every doubt has a way out on screen.
import type { Page } from "@playwright/test";
import { expect, test } from "./fixtures";
import { button, enter, follow, link, load, open, select, unfold } from "./support/pages";
import { Review } from "./support/review";
import { importRun, jsonLines, stepLog } from "./support/samples";

const logs = (...tasks: number[]) => tasks.map((task) => stepLog(task));
const ruling = (page: Page) => page.getByRole("status");
const figure = (page: Page, name: string) => page.getByRole("term").getByText(name, { exact: true }).locator("xpath=ancestor-or-self::dt/following-sibling::dd[1]");

async function upload(page: Page, run: string, files: Record<string, string>): Promise<void> {
  const chosen = Object.entries(files).map(([name, text]) => ({ name, mimeType: "text/plain", buffer: Buffer.from(text) }));
  await open(page, "/imports");
  await page.getByLabel("Run (optional)").fill(run);
  await load(page, () => page.getByLabel("Drop files here").setInputFiles(chosen));
}

test.beforeEach(({ page, stepmark }) => enter(page, stepmark, "lena", "lead"));

test("a lead clears the gate's doubts one by one, and the audit log has each", async ({ stepmark, page, context }) => {
  const exitCode = async () => (await stepmark.attempt(["gate", "--run", "nightly"])).code;
  await upload(page, "nightly", {
    "refunds.jsonl": jsonLines([...logs(1, 2, 4, 6), { ...stepLog(8), reward: undefined }]),
    "notes.txt": "Run on the new cluster.",
    "costs.csv": "day,cost\nMonday,3\n",
  });

  await test.step("a note is no loss, and a table that gave nothing can be dismissed", async () => {
    await open(page, "/gate?run=nightly");
    await expect(ruling(page)).toHaveText("Could not decide");
    await expect(page.locator("[data-doubt=damaged_record]")).toHaveText([/^nightly.*costs\.csv/]);
    await follow(button(page, /^The run lacks nothing from/));
    await expect(page.locator("[data-doubt=damaged_record]")).toHaveCount(0);
  });

  await test.step("the policy gives it something to decide by", async () => {
    await expect(page.locator("[data-doubt=deciding_check]")).toContainText("--min-pass-rate");
    await page.getByLabel("Least pass rate").fill("70");
    await follow(button(page, "Save"));
    await expect(page.locator("[data-doubt]")).toHaveText([/1 of 5 outcomes are unknown/]);
    expect(await exitCode()).toBe(2);
  });

  await test.step("accepting a doubt in two tabs accepts it once, for the command line too", async () => {
    const other = await context.newPage();
    await open(other, "/gate?run=nightly");
    for (const tab of [page, other]) {
      await tab.getByLabel("Why it need not hold up").fill("Its <b>verifier</b> was down");
      await follow(button(tab, "Decide on what is known"));
      await expect(ruling(tab)).toHaveText("Ship");
    }
    await expect(other.locator("[data-doubt]")).toHaveText([/Accepted by lena: “Its <b>verifier<\/b> was down”/]);
    expect(await exitCode()).toBe(0);
  });

  await test.step("withdrawing it brings the doubt back, which leads to its cause", async () => {
    await follow(button(page, "Withdraw the acceptance"));
    await expect(ruling(page)).toHaveText("Could not decide");
    await follow(link(page, "See the cause"));
    await expect(page.getByRole("table").getByRole("link", { name: /^refund-/ })).toHaveText([/^refund-8/]);
  });

  await enter(page, stepmark, "ada", "admin");
  await open(page, "/audit");
  await expect(page.getByRole("row", { name: "nightly: costs" })).toHaveCount(1);
  await expect(page.getByRole("row", { name: "verifier</b> was down" })).toContainText([/withdraw/, /accept/]);
});

test("a file cut short leaves its run not whole until the rest arrives", async ({ page }) => {
  const whole = JSON.stringify(logs(1, 2, 3, 4));
  await upload(page, "nightly", { "refunds.json": whole.slice(0, whole.length * 0.6) });
  await open(page, "/runs");
  await follow(link(page, "Not known to be whole"));
  await expect(page.getByText("The figures are not of the whole run.")).toBeVisible();
  await expect(page.getByText("The record is whole.")).toHaveCount(0);

  await upload(page, "nightly", { "refunds.json": whole });
  await open(page, "/runs/report?run=nightly");
  await unfold(page);
  await expect(page.getByText("The record is whole.")).toBeVisible();
});

test("rewards from 1 to 5 decide nothing until one click sets the least that passes", async ({ stepmark, page }) => {
  await importRun(stepmark, "stars", [1, 5, 5].map((reward, task) => ({ ...stepLog(task), reward })));
  await open(page, "/runs/report?run=stars");
  await expect(page.getByText("with no known outcome: 3.")).toBeVisible();
  await expect(page.locator("#rewards")).toContainText("from 1 to 5");
  await follow(button(page, "Set it for this run"));
  await expect(page.getByText("Passes at a reward of 5")).toBeVisible();
  await unfold(page);
  await expect(figure(page, "Passed")).toHaveText("2");
  await expect(figure(page, "Failed")).toHaveText("1");
});

test("a few failures among unknown outcomes are given as counts, not as a pass rate", async ({ stepmark, page }) => {
  const trials = (rewards: (number | undefined)[]) => rewards.map((reward, task) => ({ ...stepLog(task), reward }));
  await importRun(stepmark, "unscored", trials([0, undefined, undefined]));
  await open(page, "/runs/report?run=unscored");
  await expect(page.locator(".key-sentence").first()).toHaveText("Only failures are known: 1 of 3 trials. The other outcomes are unknown.");
  expect((await stepmark.attempt(["report", "--run", "unscored"])).stdout).toContain("Only failures are known");

  await importRun(stepmark, "failing", trials([0, 0, undefined]));
  await open(page, "/runs/report?run=failing");
  await expect(page.locator(".key-sentence").first()).toHaveText("Passes 0.0%: 0 of 2 trials.");
});

test("a criterion keeps its role in reports when its key is renamed", async ({ stepmark, page }) => {
  await importRun(stepmark, "nightly", logs(1));
  await open(page, "/rubrics");
  await follow(link(page, "Default rubric"));
  const forms = page.getByRole("region", { name: /^Criterion \d+$/ });
  const cause = forms.filter({ has: page.locator("option[value=cause]:checked") });
  await cause.getByLabel(/^Key/).first().fill("reason");
  await follow(button(page, "Save"));
  await expect(cause.getByLabel(/^Key/).first()).toHaveValue("reason");
  await expect(select(cause, "Reports read it as")).toHaveValue("cause");

  const review = new Review(page);
  await review.open("refund-1");
  await review.press("4", "3", "j", "x", "1", "1", "2", "Enter");
  await expect(review.saveState).toContainText("Submitted");
  await open(page, "/runs/report?run=nightly");
  await expect(page.locator(".tile", { hasText: "Causes, by people" })).toContainText("Planning");
});
