// A lead and three reviewers go from disagreement to a better rubric. Their answers are made up.
import type { Page } from "@playwright/test";
import { expect, test } from "./fixtures";
import { button, confirm, download, enter, follow, link, load, open, parseCsv, reload, select } from "./support/pages";
import { Review } from "./support/review";
import { importRun, stepLog } from "./support/samples";

const level = (key: string, anchor: string, value: number) => ({ key, name: key, anchor, value, passes: value === 1 });
const rubric = {
  name: "Refunds",
  outcome: "solved",
  criteria: [{ key: "solved", question: "Was it solved?", levels: [level("yes", "It looks fine.", 1), level("no", "It does not look fine.", 0)] }],
};
const names = ["ann", "bo", "cy"];
const size = 20;

/** Reviewers' ids follow the lead's. Gives the trajectories graded. */
async function grade(page: Page, reviewer: number, round: number, version: number, solved: (turn: number) => boolean): Promise<number[]> {
  const graded = [];
  for (;;) {
    const trajectory: number | null = await (await page.request.post("/calls/take_next", { data: { worklist: round } })).json();
    if (trajectory === null) return graded;
    const answer = { question: { span: "", criterion: "solved" }, state: "answered", value: solved(graded.length) ? "yes" : "no", note: `secret of ${names[reviewer]}` };
    const review = { trajectory, rubric_version: version, worklist: round };
    const reply = await page.request.post("/calls/save_answers", { data: { save: { id: "1", reviewer: reviewer + 2, review, answers: [answer], submit: true } } });
    expect(reply.ok()).toBe(true);
    graded.push(trajectory);
  }
}

async function alphaOn(page: Page): Promise<number> {
  return Number(await page.locator("tr[data-criterion=solved] .alpha strong").textContent());
}

test("two rounds, with a live discussion and a reworded anchor in between", async ({ stepmark, page: lead, newPerson, pageErrors }) => {
  test.slow();
  await importRun(stepmark, "nightly", Array.from({ length: 2 * size }, (_, task) => stepLog(task)));
  // The third reviewer is on a server of her own.
  const second = await stepmark.listen("serve");
  const pages = [await newPerson(), await newPerson(), await newPerson({ baseURL: second.url })];
  const [ann, bo, cy] = pages;
  await enter(lead, stepmark, "lena", "lead");
  for (const [index, page] of pages.entries()) await enter(page, stepmark, names[index], "reviewer");
  let first: number[] = [];

  await test.step("the lead takes the suggested sample", async () => {
    await lead.request.post("/calls/save_rubric", { data: { based_on: null, seen: rubric, rubric } });
    await open(lead, "/rounds");
    await follow(link(lead, "New"));
    await expect(lead.locator("#size")).toContainText(`Different tasks: ${size}. That finds unclear wording`);
    await lead.getByLabel("Name", { exact: true }).fill("Round 1");
    await select(lead, "Rubric").selectOption("Refunds v1");
    for (const name of names) await lead.getByRole("checkbox", { name: `${name} Reviewer` }).check();
    await follow(button(lead, "Create"));
  });

  await test.step("no response gives an answer away before the reveal", async () => {
    first = await grade(ann, 0, 1, 3, (turn) => turn % 2 === 0);
    await grade(bo, 1, 1, 3, (turn) => turn % 2 === 0 && turn % 3 !== 0);
    const [id] = first;
    const addresses = ["/", "/rounds/1", "/queues/1/agreement", "/accuracy", "/graders", "/export/labels", "/export/verdicts", "/runs/report?run=nightly"]
      .concat(["items", "agreement.csv", "discussion", "position"].map((page) => `/worklists/1/${page}`))
      .concat([`/trajectories/${id}?in=1`, "/trajectories?q=secret&review=disputed", "/trajectories?review=reviewed"]);
    for (const page of [lead, cy]) {
      const replies = await Promise.all(addresses.map((address) => page.request.get(address)));
      replies.push(await page.request.post("/calls/load_grading", { data: { key: { trajectory: id, rubric_version: 3, worklist: 1 } } }));
      for (const reply of replies) expect(await reply.text(), reply.url()).not.toMatch(/secret of|state (disputed|reviewed)|aria-label="by people"|solved,/);
    }
    await grade(cy, 2, 1, 3, (turn) => turn % 2 === 0 || turn % 3 === 1);
  });

  const before = await test.step("the result names the trouble, and every cell opens its items", async () => {
    await reload(lead);
    await confirm(button(lead, "Reveal"));
    await expect(lead.locator("tr[data-criterion=solved]")).toContainText("Everyone agreed on 12 of 20. That is not reliable enough.");
    await expect(lead.locator("#gap")).toContainText("26.7%");
    await expect(lead.getByRole("row", { name: /^bo .*harsher/ })).toBeVisible();
    const alpha = await alphaOn(lead);
    const figures = parseCsv(await download(link(lead, "Download the figures")));
    expect(Number(figures.find(({ figure }) => figure === "alpha_nominal")?.value)).toBeCloseTo(alpha, 3);
    await follow(link(lead.getByRole("table", { name: "Pairs of answers" }), "16"));
    await expect(lead.locator(".disagreement")).toHaveCount(8);
    return alpha;
  });

  await test.step("everyone follows the lead, looks away and rejoins", async () => {
    const place = (page: Page, number: number) => expect(page.locator("#place")).toHaveText(`Disagreement ${number} of 8`);
    await open(lead, "/rounds/1");
    await follow(link(lead, "Discuss the disagreements"));
    await follow(button(lead, "Present from here"));
    for (const page of pages) {
      await open(page, "/");
      await follow(link(page, /^Join lena/));
      await expect(page.getByRole("definition")).toContainText(names.map((name) => `secret of ${name}`));
    }
    await follow(link(bo, "Stop following"));
    pageErrors.allow(/ERR_CONNECTION_(REFUSED|RESET)|ERR_EMPTY_RESPONSE/);
    await second.stop("SIGKILL");
    await expect(cy.getByText("Reconnecting…")).toBeVisible();
    await follow(button(lead, "Next"));
    await second.start();
    for (const page of [ann, cy]) await place(page, 2);
    await place(bo, 1);
    await follow(link(bo, "Rejoin the live discussion"));
    await place(bo, 2);
  });

  await test.step("the lead decides, and repairs the rubric", async () => {
    await select(lead, "Verdict").selectOption("no");
    await select(lead, "Why they differed").selectOption("An unclear rubric");
    await follow(button(lead, "Decide"));
    await expect(cy.getByText("Verdict: no")).toBeVisible();
    const repair = lead.locator(".repair[data-level=no]");
    await repair.locator("summary").click();
    await repair.getByLabel("Anchor, in English").fill("No refund was made.");
    await follow(button(repair, "Reword the anchor"));
    await repair.locator("summary").click();
    await follow(button(repair, "Pin as this level's example"));
    await expect(ann.locator("#draft ins")).toHaveText(["No refund was made.", 'get_order {"page":3}']);
    await follow(button(lead, "End"));
    expect(await alphaOn(lead)).toBe(before);
  });

  await test.step("the second round has fresh trajectories, the new wording and a higher agreement", async () => {
    await follow(button(lead, "Start the next round, on v2"));
    await open(ann, "/");
    await follow(button(ann, "Start reviewing"));
    await expect(new Review(ann).rubric).toContainText(/No refund was made\.\s*Example: get_order/);
    for (const [index, page] of pages.entries()) {
      const graded = await grade(page, index, 2, 4, (turn) => turn % 2 === 0 || (index === 2 && turn === 1));
      expect(graded.filter((id) => !first.includes(id))).toHaveLength(size);
    }
    await reload(lead);
    await confirm(button(lead, "Reveal"));
    expect(await alphaOn(lead)).toBeGreaterThan(Math.max(before, 0.9));
    await expect(lead.getByRole("img", { name: "Alpha, and its target" }).locator("circle")).toHaveCount(2);
    await expect(lead.locator("#series").getByRole("row", { name: /^Round 2/ })).toContainText(/3\.3%.*No refund was made/);
  });

  await test.step("a newcomer practises on the gold", async () => {
    const dee = await newPerson();
    await enter(dee, stepmark, "dee", "reviewer");
    await open(dee, "/accuracy");
    await follow(button(dee, "Practise (1 left)"));
    expect(await dee.content()).not.toContain("secret of");
    await dee.keyboard.press("1");
    await load(dee, () => dee.keyboard.press("Enter"));
    await expect(dee.getByRole("row", { name: /Was it solved/ })).toContainText(/No refund was made.*Differs/);
    await open(lead, "/accuracy");
    await expect(lead.getByRole("row", { name: /^dee/ })).toContainText("0.0% (0/1)");
  });

  await test.step("a judge is checked against the verdicts", async () => {
    await follow(link(lead, "Graders"));
    await lead.getByLabel("Name").fill("lenient judge");
    const buffer = Buffer.from(`trajectory,value\n${first.map((id) => `${id},pass`).join("\n")}`);
    await lead.getByLabel("File").setInputFiles({ name: "judge.csv", mimeType: "text/csv", buffer });
    await follow(button(lead, "Import"));
    const falsePasses = lead.locator(".grader", { hasText: "lenient judge" }).getByRole("term").filter({ hasText: "False passes" }).locator("+ dd a");
    const count = await falsePasses.textContent();
    await follow(falsePasses);
    await expect(lead.locator("#total")).toHaveText(count ?? "");
    expect(Number(count)).toBeGreaterThanOrEqual(6);
  });
});
