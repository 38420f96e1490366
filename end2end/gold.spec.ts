// A newcomer works through a queue with gold. All answers are made up.
import type { Page } from "@playwright/test";
import { expect, test } from "./fixtures";
import { button, enter, follow, load, open, unfold } from "./support/pages";
import { importRun, stepLog } from "./support/samples";

const level = (key: string, value: number) => ({ key, name: key, anchor: key, value, passes: value === 1 });
const rubric = { name: "Refunds", outcome: "solved", criteria: [{ key: "solved", question: "Was it solved?", levels: [level("yes", 1), level("no", 0)] }] };

async function answerInRound(page: Page, reviewer: number, value: string): Promise<void> {
  const answers = [{ question: { span: "", criterion: "solved" }, state: "answered", value, note: "" }];
  const save = { id: "1", reviewer, review: { trajectory: 1, rubric_version: 3, worklist: 2 }, answers, submit: true };
  await expect(await page.request.post("/calls/save_answers", { data: { save } })).toBeOK();
}

test("gold stays closed with the rest until its turn", async ({ stepmark, page: lead, newPerson, pageErrors }) => {
  await importRun(stepmark, "nightly", [1, 2].map((task) => stepLog(task)));
  const [ann, dee] = [await newPerson(), await newPerson()];
  await enter(lead, stepmark, "lena", "lead");
  await enter(ann, stepmark, "ann", "reviewer");
  await enter(dee, stepmark, "dee", "reviewer");
  await lead.request.post("/calls/save_rubric", { data: { based_on: null, seen: rubric, rubric } });
  const start = async (address: string, reviewers: string[], percentOfGold?: string) => {
    await open(lead, address);
    await unfold(lead);
    await lead.getByLabel("Name", { exact: true }).fill(percentOfGold ? "Mixed" : "Round 1");
    await lead.getByLabel("Rubric").selectOption("Refunds v1");
    for (const name of reviewers) await lead.getByRole("checkbox", { name }).check();
    await lead.getByRole("checkbox", { name: /propos/ }).uncheck();
    if (percentOfGold) await lead.getByLabel("% of gold").fill(percentOfGold);
    await follow(button(lead, "Create"));
  };

  await start("/queues/new?id=2", ["dee"], "100");
  await expect(lead.getByText("no gold to mix in for dee")).toBeVisible();
  await start("/rounds/new?id=1", ["lena", "ann"]);
  await answerInRound(lead, 1, "no");
  await answerInRound(ann, 2, "yes");
  await lead.request.post("/api/v1/rounds/2/reveal");
  const verdict = { seen: "null", worklist: 2, rubric_version: 3, criterion: "solved", value: "no", why: "slip" };
  await expect(await lead.request.post("/trajectories/1/decisions", { form: verdict })).toBeOK();
  await open(lead, "/queues/1");
  await expect(lead.getByText("no gold to mix in for dee")).toHaveCount(0);

  pageErrors.allow(/403/);
  for (const id of [1, 2]) {
    await dee.goto(`/trajectories/${id}`);
    await expect(dee.getByText("this trajectory opens only if it is handed to you")).toBeVisible();
  }
  await open(dee, "/rounds/2");
  await expect(dee.getByText("may yet ask you to grade 1 of these")).toBeVisible();
  await expect(dee.locator("tr[data-criterion], a[href^='/trajectories/1']")).toHaveCount(0);

  await open(dee, "/");
  await follow(button(dee, "Start reviewing"));
  for (const id of [1, 2]) {
    await expect(dee).toHaveURL(new RegExp(`/trajectories/${id}\\?`));
    await dee.keyboard.press("2");
    await load(dee, () => dee.keyboard.press("Enter"));
  }
  await open(dee, "/accuracy");
  await expect(dee.getByRole("row", { name: /^dee/ })).toContainText("(1/1)");
  await open(dee, "/rounds/2");
  await expect(dee.locator("tr[data-criterion=solved]")).toBeVisible();
});
