import { AxeBuilder } from "@axe-core/playwright";
import type { Locator, Page } from "@playwright/test";
import { expect, test } from "./fixtures";
import { button, enter, follow, link, load, open } from "./support/pages";
import { Review } from "./support/review";
import { importRun, stepLog } from "./support/samples";

type Call = [name: string, args: unknown, result: string];

/** A generated tau-bench result: a policy, a request, and a step for each call. */
function trial(number: number, reward: number, calls: Call[], said = "Refund order A-17, please."): object {
  const steps = calls.flatMap(([name, args, result], index) => [
    { role: "assistant", tool_calls: [{ id: `c${index}`, function: { name, arguments: JSON.stringify(args) } }] },
    { role: "tool", tool_call_id: `c${index}`, content: result },
  ]);
  const actions = [
    { name: "get_order", kwargs: { id: "A-17" } },
    { name: "refund", kwargs: { card: "card_88" } },
    { name: "send_mail", kwargs: { to: said } },
  ];
  return {
    task_id: 7,
    trial: number,
    reward,
    info: { task: { actions, outputs: [said] }, reward_info: { reward, info: { r_actions: reward, outputs: { [said]: 1 } } } },
    traj: [{ role: "system", content: `<policy>Ask first.</policy> ${said}` }, { role: "user", content: said }, ...steps],
    final_answer: said,
    final_state: { [said]: said },
  };
}

const lookUp: Call = ["get_order", { id: "A-17" }, "Paid with card_88"];
const failing = trial(0, 0, [lookUp, ["refund", { card: "card_99" }, "Done"], ["log", { about: ["card_88"] }, "Ok"]]);
const passing = trial(2, 1, [lookUp, ["refund", { card: "card_88" }, "Done"]]);

const sheet = (page: Page) => page.getByRole("dialog", { name: "Details" });

async function panel(page: Page, key: string): Promise<Locator> {
  await page.keyboard.press("Escape");
  await page.locator(`[data-key=${key}]`).click();
  await expect(sheet(page)).toBeVisible();
  return sheet(page);
}

async function expectAccessible(page: Page): Promise<void> {
  const { violations } = await new AxeBuilder({ page }).analyze();
  expect(violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`)).toEqual([]);
}

test.beforeEach(({ page, stepmark }) => enter(page, stepmark, "ann", "reviewer"));

test("edits are diffs, code and terminals have colour, and the raw text is a click away", async ({ page, stepmark, context, pageErrors }) => {
  // A tab of plain text names no icon, so the browser guesses one.
  pageErrors.allow(/favicon\.ico/);
  const output = `\x1b[31mFAILED\x1b[0m\n${"line\n".repeat(60)}the end`;
  await importRun(stepmark, "code", [
    trial(0, 0, [
      ["run", { command: "echo 'hi' # greet" }, output],
      ["edit", { path: "a.py", edits: [{ old_string: "a = 1\nb = 2", new_string: "a = 1\nb = 3" }] }, "Ok"],
      ["shell", { command: ["apply_patch", "*** Begin Patch\n*** Add File: b\n+new\n*** End Patch"] }, "@@ -1 +1 @@\n-x\n+y"],
    ]),
  ]);
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  const review = new Review(page);
  await review.open(7);
  await expect(review.transcript.locator(".removed")).toHaveText(["-b = 2", "-x"]);
  await expect(review.transcript.locator(".added")).toHaveText(["+b = 3", "+new", "+y"]);
  await expect(review.transcript.locator(".ink-grey")).toHaveText("# greet");
  await expect(review.transcript.locator(".ink-red")).toHaveText("FAILED");

  const part = review.transcript.locator(".part", { hasText: "FAILED" });
  await part.hover();
  await button(part, "Copy").click();
  await expect(button(part, "Copied")).toBeVisible();
  expect(await page.evaluate(() => navigator.clipboard.readText())).toBe(output);
  const [raw] = await Promise.all([context.waitForEvent("page"), link(part, "Raw").click()]);
  await expect(raw.locator("body")).toContainText("the end");
  await link(part, /^Show all/).click();
  await expect(part).toContainText("the end");
});

test("the panels show the instructions, the outcome, what the agent knew and where a value came from", async ({ page, stepmark }) => {
  await importRun(stepmark, "shop", [failing, stepLog(1)]);
  const review = new Review(page);
  await review.open(7);
  await expect(page.locator("[data-key=t], [data-key=s]")).toHaveCount(0);
  await review.press("j", "j");
  await review.expectStep(3);
  await expect((await panel(page, "i")).locator(".prose")).toContainText("<policy>Ask first.</policy>");

  const knew = await panel(page, "w");
  await expect(knew.getByRole("heading")).toHaveText([/at step 3$/, "Added since step 2 (2)", "Already there (2)"]);
  await expect(knew).toContainText("rebuilt");
  await expect(knew.locator(".fresh")).toContainText("Paid with card_88");
  await expect(knew).not.toContainText("card_99");
  await expectAccessible(page);

  const outcome = await panel(page, "o");
  await expect(outcome.locator(".score dt")).toHaveText([/Failed/, /Passed/]);
  await expect(outcome.locator(".expected > dt")).toHaveText([/Matched/, /Arguments differ/, /Missing/, /Extra/]);
  await expect(outcome.getByRole("cell")).toHaveText(["card", '"card_88"', '"card_99"']);
  await expect(outcome.locator(".answers h3")).toHaveText(["Reference answer", "Final answer", "Final state"]);
  await expectAccessible(page);
  await page.keyboard.press("Escape");

  await link(review.transcript, "card_99").click();
  await expect(sheet(page)).toContainText("It appears nowhere before this step.");
  await page.keyboard.press("Escape");
  await link(review.transcript, '"card_88"').click();
  await expect(sheet(page)).toContainText("Paid with card_88");
  await link(sheet(page), "Step 2").click();
  await review.expectStep(2);

  await link(review.transcript, "A-17").selectText();
  await button(page, "Where did this first appear?").click();
  await expect(sheet(page).locator("section mark")).toHaveText("A-17");
});

test("a long timeline comes in pages, and leads to a step that has not loaded", async ({ page, stepmark }) => {
  const steps = Array.from({ length: 400 }, (_, index) => ({
    step_id: index + 1,
    action: "wait",
    timestamp: new Date(Date.UTC(2025, 0, 1, 0, 0, index * 10)).toISOString(),
    duration_ms: index === 389 ? 9000 : 100,
  }));
  await importRun(stepmark, "timed", [{ task_id: "slow", trial: 0, instruction: "Wait", steps }]);
  const review = new Review(page);
  await review.open("slow");
  await expect(page.locator("[data-key=i], [data-key=o]")).toHaveCount(0);
  const timeline = await panel(page, "t");
  await link(timeline, "2").click();
  await expect(link(timeline, "2")).toHaveAttribute("aria-current", "page");
  const slowest = timeline.locator(".lane").first();
  await expect(slowest).toContainText("9.0 s");
  await slowest.click();
  await review.expectStep(390);
});

test("two trials stand side by side, from the review screen and from the list", async ({ page, stepmark }) => {
  await importRun(stepmark, "shop", [failing, trial(1, 0, [lookUp]), passing]);
  await new Review(page).open(7);
  await expect((await panel(page, "s")).getByRole("table").getByRole("link")).toHaveText([/trial 2$/, /trial 1$/]);
  await load(page, () => page.keyboard.press("Enter"));
  await expect(page.locator(".likeness")).toHaveText([/Same/, /Same/, /Other arguments/, /Only left/]);
  await expect(page.locator("#divergence + details").getByRole("cell")).toHaveText(["card", '"card_99"', '"card_88"']);
  await expectAccessible(page);

  await open(page, "/trajectories?sort=trial");
  for (const row of [1, 2]) await page.locator("[name=id]").nth(row).check();
  await follow(button(page, "Side by side"));
  await expect(page.locator("#divergence + details summary")).toContainText(/Only right.*refund/);
  const refusal = await page.request.get("/side-by-side?id=1");
  expect(await refusal.text()).toContain("Tick exactly two");
});

test("hostile text stays text in every renderer, and loads nothing", async ({ page, stepmark, server }) => {
  // Addresses on the test's own server, which the content policy would let through.
  const tag = `"'></pre><img src="/planted" onerror="document.title='ran'"><script src="/planted"></script>`;
  const prose = `${tag}\n\n![i](${server.url}/planted) [l](javascript:planted)\n\n\`\`\`js"><img src=/planted>\n${tag}\n\`\`\`\n\n\`\`\`html\n${tag}\n\`\`\``;
  const calls = (extra: string): Call[] => [
    [tag, { [tag]: [tag.slice(0, 30), extra], command: tag }, `\x1b[31m${tag}\x1b]8;;${server.url}/planted\x07link`],
    ["edit", { path: "a.html", old_str: tag, new_str: `${tag}!`, content: `${tag}\n${tag}` }, `@@ -1 +1 @@ ${tag}\n-${tag}\n+${tag}`],
    ["refund", { card: tag }, `${tag}\n`.repeat(40)],
  ];
  const timed = { task_id: "timed", trial: 0, instruction: "Wait", steps: [{ step_id: tag, action: tag, timestamp: "2025-01-01T00:00:00Z", duration_ms: 5 }] };
  await importRun(stepmark, "hostile", [trial(0, 0, calls(tag), prose), trial(1, 1, calls("x"), prose), timed]);
  const planted: string[] = [];
  page.on("request", (request) => new URL(request.url()).pathname.includes("planted") && planted.push(request.url()));
  const expectOnlyText = async (place: Locator) => {
    await expect(place).toContainText('<img src="/planted"');
    await expect(page.locator("main :is(img, script, [onerror], [href^=javascript], [href$='/planted'])")).toHaveCount(0);
  };

  const review = new Review(page);
  await review.open(7);
  await link(review.transcript, /^Show all/).click();
  await expect(link(review.transcript, /^Show all/)).toHaveCount(0);
  for (const renderer of [".prose code", ".json", ".ink-red", ".added", ".removed", ".hunk"]) {
    await expectOnlyText(review.transcript.locator(renderer).last());
  }
  await review.transcript.locator(".traceable").last().click();
  await expectOnlyText(sheet(page).locator("section mark").first());
  for (const key of ["i", "w", "o", "h"]) await expectOnlyText(await panel(page, key));
  await follow((await panel(page, "s")).getByRole("link").first());
  await expectOnlyText(page.locator(".pairs"));
  await review.open("timed");
  await expectOnlyText(await panel(page, "t"));
  expect(planted).toEqual([]);
});
