// A lead imports trajectories, two reviewers grade them blind, and the lead reads the agreement and
// exports the labels. Every expected value comes from the source file and the plan, not from Stepmark.
import { existsSync, readFileSync } from "node:fs";
import path from "node:path";
import type { Page } from "@playwright/test";
import { expect, root, test } from "./fixtures";
import { alpha } from "./support/alpha";
import { button, confirm, downloadExport, enter, follow, link, load, open, parseCsv, reload } from "./support/pages";
import { Review } from "./support/review";
import { type Answer, type Criterion, answersOf, criteria, levels, noteOf, notes, plan } from "./support/round-plan";
import type { Stepmark } from "./support/stepmark";

/** A file of tau-bench's results, the run that it makes, and what it holds. */
interface Source {
  file: string;
  run: string;
  found: { trajectories: number; tool_calls: number };
}

const generated: Source = {
  file: path.join(root, "end2end/support/generated-airline.json"),
  run: "generated-airline",
  found: { trajectories: 36, tool_calls: 88 },
};
const real: Source = {
  file: path.join(root, "../shared/corpus/tau-bench/gpt-4o-airline.json"),
  run: "gpt-4o-airline",
  found: { trajectories: 200, tool_calls: 1164 },
};

const round = "第一轮, airline";
const reviewers = ["ann", "李雷"];
const tasks = Object.keys(plan).map(Number);

interface SourceRecord {
  task_id: number;
  trial: number;
  reward: number;
  info: { task: { instruction: string } };
  traj: { role: string; tool_calls?: { function: { name: string } }[] }[];
}

interface Trial {
  run: string;
  task: number;
  instruction: string;
  reward: number;
  /** The decision point, which is the last step that calls a tool, and that tool. */
  step: number;
  tool: string;
}

function readTrials({ file, run }: Source): Trial[] {
  const records = JSON.parse(readFileSync(file, "utf8")) as SourceRecord[];
  return tasks.map((task) => {
    const { traj, info, reward } = records.find((record) => record.task_id === task && record.trial === 0)!;
    const steps = traj.filter(({ role }) => role === "user" || role === "assistant");
    const index = steps.findLastIndex((step) => step.tool_calls?.length);
    const tool = steps[index].tool_calls![0].function.name;
    return { run, task, instruction: info.task.instruction, reward, step: index + 1, tool };
  });
}

function bothAnswers(task: number, criterion: Criterion): Answer[] {
  return [0, 1].flatMap((reviewer) => answersOf(task, reviewer)).filter((answer) => answer.criterion === criterion);
}

/** What those who did not abstain agree on. Empty if nobody was asked. */
function verdict(task: number, criterion: Criterion): string {
  const voiced = bothAnswers(task, criterion).filter(({ state }) => state !== "cannot_judge");
  const opinions = [...new Set(voiced.map(({ state, value }) => value || state))];
  return opinions.length > 1 ? "disputed" : (opinions[0] ?? "");
}

function isAboutStep(criterion: Criterion): boolean {
  return criterion === "sound" || criterion === "fault";
}

/** The first reviewer answers by keyboard, the second by mouse. */
async function grade(page: Page, reviewer: number, trial: Trial): Promise<void> {
  const review = new Review(page);
  await expect(link(page, `${trial.run} · task ${trial.task}, trial 0`)).toBeVisible();
  await review.press("Home", "p");
  await review.expectStep(trial.step);
  await expect(review.transcript.locator(`[data-step="${trial.step}"]`).first()).toContainText(trial.tool);

  const note = noteOf(trial.task, reviewer);
  if (note) {
    await review.rubric.getByLabel("Note").fill(note.typed);
    await review.press("Escape");
  }
  for (const { key } of answersOf(trial.task, reviewer)) {
    await (reviewer === 0 ? review.press(key) : button(review.rubric, new RegExp(`^${key}`)).click());
  }
  await load(page, () => (reviewer === 0 ? review.press("Enter") : button(review.rubric, /^Submit/).click()));
}

async function checkAgreement(page: Page): Promise<void> {
  for (const criterion of criteria) {
    const items = tasks
      .map((task) => bothAnswers(task, criterion).filter(({ state }) => state === "answered"))
      .filter((answers) => answers.length === 2)
      .map((answers) => answers.map(({ value }) => levels[criterion].indexOf(value)) as [number, number]);
    const agreed = items.filter(([a, b]) => a === b).length;
    const metric = isAboutStep(criterion) ? "nominal" : "ordinal";
    const counts = ["cannot_judge", "not_applicable"].map(
      (state) => tasks.flatMap((task) => bothAnswers(task, criterion)).filter((answer) => answer.state === state).length,
    );
    await expect(page.locator(`tr[data-criterion=${criterion}]`).getByRole("cell")).toHaveText([
      new RegExp(`Everyone agreed on ${agreed} of ${items.length}\\.`),
      new RegExp(`^${alpha(items, metric).toFixed(3)}\\s*Provisional: ${items.length} tasks`),
      `${((100 * agreed) / items.length).toFixed(1)}%`,
      String(items.length),
      ...counts.map(String),
    ]);
  }
}

function checkLabels(rows: Record<string, string>[], trials: Trial[]): void {
  const expected = trials.flatMap(({ run, task, step }) =>
    reviewers.flatMap((grader, reviewer) =>
      answersOf(task, reviewer).map(({ criterion, state, value }) => ({
        run,
        task: String(task),
        trial: "0",
        trajectory: expect.stringMatching(/^\d+$/),
        step: isAboutStep(criterion) ? String(step) : "",
        span_id: isAboutStep(criterion) ? expect.stringMatching(/./) : "",
        rubric_version: "1",
        criterion,
        grader,
        grader_kind: "person",
        state,
        value,
        first_value: value,
        note: criterion === "sound" ? (noteOf(task, reviewer)?.cell ?? "") : "",
        round,
        time: expect.stringMatching(/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$/),
      })),
    ),
  );
  expect(rows).toHaveLength(expected.length);
  for (const label of expected) {
    const { task, grader, criterion } = label;
    const row = rows.find((row) => row.task === task && row.grader === grader && row.criterion === criterion);
    expect(row).toMatchObject(label);
  }
}

function checkVerdicts(rows: Record<string, string>[], trials: Trial[]): void {
  expect(rows).toHaveLength(trials.length);
  for (const { run, task, instruction, reward, step } of trials) {
    const row = rows.find((row) => row.task === String(task));
    expect(row).toMatchObject({ run, trial: "0", task_text: instruction, reward: String(reward) });
    for (const criterion of criteria) {
      const value = verdict(task, criterion);
      expect(row?.[`verdict_${criterion}`]).toBe(value && isAboutStep(criterion) ? `step ${step}: ${value}` : value);
    }
  }
}

interface Setting {
  stepmark: Stepmark;
  server: { url: string };
  lead: Page;
  newPerson: () => Promise<Page>;
}

async function mainJob({ stepmark, server, lead, newPerson }: Setting, source: Source): Promise<void> {
  const { file, run, found } = source;
  test.slow();
  const trials = readTrials(source);
  const pages = [await newPerson(), await newPerson()];

  await test.step("import twice", async () => {
    expect(await stepmark.json(["import", file])).toMatchObject({ ...found, new_trajectories: found.trajectories });
    expect(await stepmark.json(["import", file])).toMatchObject({ ...found, new_trajectories: 0, new_spans: 0 });
  });

  await test.step("three people sign in", async () => {
    await enter(lead, stepmark, "lena", "lead");
    for (const [index, page] of pages.entries()) await enter(page, stepmark, reviewers[index], "reviewer");
  });

  await test.step("the lead marks decision points and makes a round", async () => {
    const review = new Review(lead);
    for (const { task, step } of trials) {
      await review.open(task);
      await review.replay.getByRole("slider").fill(String(step));
      await review.markDecisionPoint();
    }
    await open(lead, "/trajectories?trial=0");
    for (const task of tasks) await lead.getByLabel(`Select ${task}`, { exact: true }).check();
    await follow(button(lead, "New calibration round"));
    await lead.getByLabel("Name", { exact: true }).fill(round);
    for (const name of reviewers) await lead.getByRole("checkbox", { name }).check();
    await follow(button(lead, "Create"));
  });
  const roundAddress = lead.url();

  for (const [reviewer, page] of pages.entries()) {
    await test.step(`${reviewers[reviewer]} grades blind`, async () => {
      await open(page, "/");
      await follow(button(page, "Start reviewing"));
      for (const trial of trials) {
        const other = noteOf(trial.task, 1 - reviewer);
        if (other) expect(await page.content()).not.toContain(other.typed.split("\n")[0]);
        await grade(page, reviewer, trial);
      }
      await expect(page.getByText("You have finished your part.")).toBeVisible();
    });
  }

  await test.step("nothing shows before the reveal", async () => {
    await reload(lead);
    await expect(lead.getByText("Ready to reveal")).toBeVisible();
    await expect(lead.getByRole("heading", { name: "Agreement" })).toHaveCount(0);
    expect(parseCsv(await stepmark.run(["export", "labels"]))).toEqual([]);
  });

  await test.step("the lead reads the agreement", async () => {
    await confirm(button(lead, "Reveal"));
    await checkAgreement(lead);
    const disputed = tasks.flatMap((task) => criteria.filter((criterion) => verdict(task, criterion) === "disputed"));
    await expect(lead.getByRole("heading", { name: `Disagreements: ${disputed.length}`, exact: true })).toBeVisible();

    const [first, second] = notes.filter(({ task }) => task === 11);
    const { step } = trials.find(({ task }) => task === 11)!;
    await follow(lead.locator("tr[data-criterion=sound]").getByRole("link"));
    const disagreement = lead.locator(".disagreement", { hasText: first.typed });
    await expect(disagreement.getByRole("term")).toHaveText(reviewers);
    await expect(disagreement.getByRole("definition")).toHaveText([`Yes${first.typed}`, `No${second.typed}`]);
    await follow(link(disagreement, `Step ${step}`));
    await new Review(lead).expectStep(step);
  });

  await test.step("the lead downloads both files", async () => {
    await open(lead, roundAddress);
    const labels = await downloadExport(lead, "Labels");
    checkLabels(parseCsv(labels), trials);
    expect(await stepmark.run(["--public-url", server.url, "export", "labels"])).toBe(labels);
    const verdicts = parseCsv(await downloadExport(lead, "Verdicts"));
    checkVerdicts(verdicts, trials);

    await open(lead, verdicts[0].link);
    await expect(link(lead, `${run} · task ${verdicts[0].task}, trial 0`)).toBeVisible();
    const label = parseCsv(labels).findLast(({ step }) => step)!;
    await open(lead, label.link);
    await new Review(lead).expectStep(Number(label.step));
  });
}

test("import, replay, grade, calibrate and export", async ({ stepmark, server, page, newPerson }) => {
  await mainJob({ stepmark, server, lead: page, newPerson }, generated);
});

test.describe("on real trajectories", () => {
  test.skip(!existsSync(real.file) && !process.env.STEPMARK_REQUIRE_SHARED, "It needs ../shared.");

  test("import, replay, grade, calibrate and export", async ({ stepmark, server, page, newPerson }) => {
    await mainJob({ stepmark, server, lead: page, newPerson }, real);
  });
});
