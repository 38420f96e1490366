// From a failure to a case, the regression suite and the gate; and the report and comparison on the way.
import { createHash } from "node:crypto";
import { expect, test } from "./fixtures";
import { button, confirm, download, enter, follow, link, open, parseCsv, select, unfold } from "./support/pages";
import { Review } from "./support/review";
import { importRun, stepLog } from "./support/samples";

test.beforeEach(({ page, stepmark }) => enter(page, stepmark, "lena", "lead"));

test("a failure becomes a case, joins the regression suite, is exported, and blocks a run that fails it", async ({ stepmark, page }) => {
  await importRun(stepmark, "v1", [stepLog(1), stepLog(2)]);
  const review = new Review(page);

  await test.step("the failure is diagnosed, with a quote found by keyboard", async () => {
    await review.open("refund-1");
    await review.press("4", "3", "/");
    await page.keyboard.type("Page 2");
    await page.locator("#find[data-row]").waitFor();
    await expect.poll(() => page.evaluate(() => CSS.highlights.has("hit"))).toBe(true);
    await review.press("Escape");
    await expect.poll(() => page.evaluate(() => String(getSelection()))).toContain("Page 2 says");
    await review.press("q", "x", "1", "1", "2", "Enter");
    await expect(review.saveState).toContainText("Submitted");
  });

  await test.step("it becomes a case in one step, which must meet five conditions", async () => {
    await review.open("refund-1");
    await follow(link(page, "Make a case"));
    await expect(page.getByLabel("Failure category")).toHaveValue("planning");
    await follow(button(page, "Save the case"));
    await expect(page.getByRole("img", { name: "Not met" })).toHaveCount(4);
    await expect(button(page, "Add it to the regression suite")).toBeDisabled();
    await page.getByLabel("enough to run it again").check();
    await page.getByLabel("Expected behaviour").fill("=refund, once");
    await page.getByLabel("Expected final state").fill("订单已退款");
    await page.getByLabel("Root-cause hypothesis").fill("It never leaves the search.");
    await page.getByLabel("The risk or limit").fill("A customer is not refunded.");
    await follow(button(page, "Save as v2"));
    await follow(button(page, "Add it to the regression suite"));
  });

  await test.step("the CSV has it, and a record vouches for the file", async () => {
    await open(page, "/cases?regression=true");
    await page.getByText("Export", { exact: true }).click();
    const file = await download(link(page, /^Cases: a row each/));
    expect(parseCsv(file)).toMatchObject([
      { case_id: "case-1", regression: "true", expected_behavior: "'=refund, once", expected_state: "订单已退款", first_wrong_step: "2", cause: "planning", reviewers: "lena", verdict_completion: "failed" },
    ]);
    expect(parseCsv(file)[0].evidence).toContain("Page 2 says");
    await open(page, "/exports");
    const record = JSON.parse(await download(link(page, "cases-1")));
    expect(record).toMatchObject({ rows: 1, filter: { regression: true }, sha256: createHash("sha256").update(file).digest("hex") });
  });

  await test.step("the gate passes the fix, and blocks the run that breaks it again", async () => {
    await importRun(stepmark, "v2", [{ ...stepLog(1), reward: 1 }, stepLog(2)]);
    await importRun(stepmark, "v3", [stepLog(1), stepLog(2)]);
    expect((await stepmark.attempt(["gate", "--run", "v2", "--base", "v1"])).code).toBe(0);
    expect((await stepmark.attempt(["gate", "--run", "v3"])).code).toBe(1);
    await open(page, "/runs/report?run=v3");
    await follow(link(page, "May it ship?"));
    await expect(page.getByRole("status")).toHaveText("Blocked");
    expect(await download(link(page, "JUnit"))).toContain("<failure");
    await follow(link(page.locator("[data-rule=regression]"), "Not so for 1 of 1 trajectories."));
    await expect(page.getByRole("table")).toContainText("refund-1");
    await open(page, "/cases/1");
    await expect(page.getByRole("row")).toContainText(["Run", "Broken again", "Fixed"]);
  });

  await test.step("the case follows its run to another suite, and a lead can point it elsewhere", async () => {
    for (const run of ["v1", "v3"]) {
      await open(page, `/runs/report?run=${run}`);
      await page.getByText("Its versions, suite and rewards").click();
      await page.getByLabel("Suite").fill("support");
      await follow(button(page, "Save"));
    }
    expect((await stepmark.attempt(["gate", "--run", "v3"])).code).toBe(1);
    await open(page, "/cases/1");
    await page.getByText("Point it at another task").click();
    await expect(page.getByLabel("Suite")).toHaveValue("support");
    await page.getByLabel("Task id").fill("refund-2");
    await follow(button(page, "Point it there"));
    expect((await stepmark.attempt(["gate", "--run", "v3"])).code).toBe(0);
  });
});

test("tasks split the report, and a comparison leads to a queue", async ({ stepmark, page }) => {
  const tasks = [1, 2, 3, 4];
  await importRun(stepmark, "old", tasks.flatMap((task) => [stepLog(task), { ...stepLog(task), trial: 1, reward: 1 }]));
  await importRun(stepmark, "new", tasks.slice(0, 3).map((task) => ({ ...stepLog(task), reward: task === 2 ? 0 : 1 })));
  await open(page, "/suites");
  await page.getByLabel("Into the suite").fill("default");
  const buffer = Buffer.from("Task ID;Level;Type\nrefund-1;1;refund\nrefund-2;3;refund\n");
  await page.getByLabel("File").setInputFiles({ name: "tasks.csv", mimeType: "text/csv", buffer });
  await follow(button(page, "Import"));
  await follow(link(page, /^refund-2/));
  await page.getByLabel("Optimal steps").fill("1");
  await follow(button(page, "Save"));
  await page.getByLabel("Sensible tool use").fill("0");
  await follow(button(page, "Save"));

  await open(page, "/runs/report?run=old");
  await unfold(page);
  await expect(page.locator("#pass-k").getByRole("row").last()).toHaveText(/2\s*1\.000\s*0\.500\s*4/);
  await expect(page.getByRole("row", { name: "Tier: Basic" })).toContainText("50.0% (1/2)");
  await follow(link(page, "2 (33.3% of passes)"));
  await expect(page.getByRole("table").getByRole("link", { name: /^refund-/ })).toHaveText([/^refund-2/, /^refund-2/]);

  await open(page, "/runs/report?run=new");
  await follow(link(page, "Compare…"));
  await Promise.all([page.waitForURL(/base=old/), select(page, "Base").selectOption("old")]);
  await expect(page.locator("#sentence")).toContainText("Over 3 shared tasks");
  const corners = await page.locator(".tile").evaluateAll((all) => all.map((tile) => `${tile.getBoundingClientRect().x} ${tile.getBoundingClientRect().y}`));
  expect(new Set(corners).size, "no table lies on another").toBe(Math.max(corners.length, 2));
  await expect(page.getByText("Left out, since only old")).toContainText("refund-4");
  await open(page, page.url());
  await confirm(button(page, "Queue some of each for reading"));
  await expect(page.getByRole("heading", { level: 1 })).toContainText("old → new");
});
