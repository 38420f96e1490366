// From an empty database to a shared file that says why the agent fails, and how often.
import { writeFile } from "node:fs/promises";
import { pathToFileURL } from "node:url";
import type { Page } from "@playwright/test";
import { expect, test } from "./fixtures";
import { button, download, enter, follow, link, load, open, parseCsv, select, unfold } from "./support/pages";
import { Review } from "./support/review";
import { importRun, jsonLines } from "./support/samples";

const refusal = "Basic fares can never be changed, so write to help@example.com.";
const question = "What is the date of your flight?";

/** Of 20 tasks, the first 15 fail: two in three by a refusal. */
const records = Array.from({ length: 20 }, (_, task) => ({
  task_id: task,
  reward: task < 15 ? 0 : 1,
  steps: [
    { step_id: 1, role: "user", content: `Move booking ${task} to Friday.` },
    { step_id: 2, content: task >= 15 ? "It is moved." : task % 3 ? refusal : question },
  ],
}));

const notes = (page: Page) => page.getByRole("list", { name: "Notes" }).getByRole("listitem");
const press = (page: Page, key: string) => load(page, () => page.keyboard.press(key));

test.beforeEach(({ stepmark, page }) => enter(page, stepmark, "lena", "lead"));

test("a lead answers why the agent fails and how often, without leaving Stepmark", async ({ page, newPerson }) => {
  test.setTimeout(240_000);
  const [review, answer] = [new Review(page), page.getByRole("region", { name: "The answer" })];
  let refusals = 0;

  await test.step("Home leads through the import to a random draw of ten failures", async () => {
    await follow(link(page, "Import traces"));
    const file = { name: "airline.jsonl", mimeType: "text/plain", buffer: Buffer.from(jsonLines(records)) };
    await load(page, () => page.getByLabel("Drop files here").setInputFiles(file));
    await follow(link(page, "Home"));
    await follow(link(page, "Make a first queue"));
    await expect(link(page, "15 match")).toBeVisible();
    await follow(button(page, "Create"));
    await follow(button(page, "Start reviewing"));
  });

  await test.step("each gets a verdict, a first wrong step and a note", async () => {
    for (let done = 0; done < 10; done++) {
      await expect(review.rubric).toContainText(`${done} of 10 done`);
      const refuses = (await review.transcript.innerText()).includes("Basic fares");
      refusals += Number(refuses);
      await review.press("2", "End", "x", "v");
      await page.keyboard.type(refuses ? "Invented a fare rule" : "Asked for a date that it could look up");
      await review.press("Control+Enter");
      await press(page, "Enter");
    }
  });

  await test.step("the notes are grouped by their words, by keys and by dragging", async () => {
    await open(page, "/runs/report?run=airline");
    await expect(answer).toContainText("under no theme: 10");
    await follow(link(page, "Group the notes"));
    await follow(link(notes(page).filter({ hasText: "fare rule" }).first(), "Similar"));
    await expect(notes(page)).toHaveCount(refusals);
    for (let row = 0; row < refusals; row++) await review.press("j", "x");
    await review.press("g");
    await page.keyboard.type("Invents a rule");
    await press(page, "Enter");

    await open(page, "/notes?run=airline&unfiled=true");
    await review.press("j", "g");
    await page.keyboard.type("不肯查询");
    await press(page, "Enter");
    await load(page, () => notes(page).first().dragTo(button(page, /不肯查询$/), { sourcePosition: { x: 5, y: 5 } }));
    while (await button(page, /^File under 不肯查询/).count()) await follow(button(page, /^File under 不肯查询/).first());
  });

  await test.step("counts become rates after a second look", async () => {
    await follow(link(page, "The report"));
    await expect(answer).toContainText(`${refusals} trajectories. A count, not a rate.`);
    await follow(link(page, "Take a second look"));
    for (let left = 10; left > 0; left--) await press(page, "Enter");
    await follow(link(page, "The report"));
    await expect(answer).toContainText(`${refusals} trajectories. About ${refusals}0% of the 15 failures (95% interval`);
    await expect(answer).toContainText("Passes 25.0%: 5 of 20 trials.");
  });

  await test.step("the shared file opens with no account, and the notes export", async () => {
    await page.getByText("Share", { exact: true }).first().click();
    const file = test.info().outputPath("report.html");
    await writeFile(file, await download(link(page, "The same, redacted")));
    const stranger = await newPerson({ offline: true, javaScriptEnabled: false });
    await stranger.goto(pathToFileURL(file).href);
    await expect(stranger.getByText("so write to <EMAIL_1>.").first()).toBeVisible();
    await expect(stranger.getByText(`About ${refusals}0% of the 15 failures`)).toBeVisible();
    await expect(stranger.getByRole("link")).toHaveCount(0);

    await page.getByText("Export", { exact: true }).click();
    const rows = parseCsv(await download(link(page, /^Notes:/)));
    expect(rows.filter((row) => row.note === "Invented a fare rule" && row.step_text === refusal)).toHaveLength(refusals);
  });
});

test("one key files a step or a quote, and a theme is merged, split and renamed with undo", async ({ stepmark, page }) => {
  await importRun(stepmark, "airline", records);
  const [review, themes] = [new Review(page), page.getByRole("region", { name: "Themes" })];
  const file = async (words: string, name: string) => {
    await review.press("g");
    await page.keyboard.type(words);
    await review.press("Enter");
    await expect(themes.locator(".chip")).toContainText([name]);
  };
  const reviewTask = async (task: number) => {
    await open(page, `/trajectories?task=${task}`);
    await follow(link(page.getByRole("table"), new RegExp(`^${task} `)));
    await review.press("End");
  };
  await reviewTask(1);
  await review.transcript.getByText(/^Basic fares/).selectText();
  await file("Invents a rule", "Invents a rule");
  await expect(themes).toContainText("Basic fares can never");
  await reviewTask(2);
  await file("rule inv", "Invents a rule");
  await reviewTask(3);
  await file("No look-up", "No look-up");
  await review.press("m");
  await expect(button(themes, /^✓ Checked/)).toBeVisible();

  const heading = page.getByRole("heading", { level: 1 });
  const examples = page.getByRole("article");
  await open(page, "/themes/2");
  await unfold(page);
  await select(page, "Merge it into").selectOption("Invents a rule");
  await follow(button(page, "Merge"));
  await expect(examples).toHaveCount(3);
  await follow(button(page, "Undo the merge"));
  await expect(examples).toHaveCount(2);

  await page.getByLabel("Select this example").first().check();
  await page.getByLabel("Theme, old or new").fill("Sends them away");
  await press(page, "Enter");
  await expect(heading).toHaveText("Sends them away");
  await follow(button(page, "Undo the split"));
  await expect(examples).toHaveCount(2);

  await unfold(page);
  await page.getByLabel("Name", { exact: true }).fill("编造规则");
  await select(page, "Owner").selectOption("lena");
  await follow(button(page, "Save"));
  await follow(button(page, "Undo the rename"));
  await expect(heading).toHaveText("Invents a rule");
  await expect(page.getByText("Owner: lena")).toBeVisible();

  await unfold(page);
  await follow(button(page, "Queue similar trajectories…"));
  await expect(page.getByRole("heading", { name: "Trajectories: 8" })).toBeVisible();
  await open(page, "/themes/1");
  await unfold(page);
  await follow(link(page, "Turn it into a screening rule…"));
  await expect(page.getByLabel("Flag this pattern")).toHaveValue(/basic fares/);
});
