// Reading a long trajectory: its chapters, what it changed, and panels beside the transcript.
import { AxeBuilder } from "@axe-core/playwright";
import type { Page } from "@playwright/test";
import { expect, test } from "./fixtures";
import { button, enter, link, load, open, password, reload } from "./support/pages";
import { Review } from "./support/review";
import { importRun } from "./support/samples";
import { longTrace } from "./support/traces";

type Call = [name: string, args: unknown, result: unknown];
/** What the agent says, or the calls that it makes at once. */
type Turn = string | Call[];

function trial(number: number, request: string, turns: Turn[]): object {
  const steps = turns.flatMap((turn, step): object[] => {
    if (typeof turn === "string") return [{ role: "assistant", content: turn }];
    const calls = turn.map(([name, args], at) => ({ id: `c${step}-${at}`, function: { name, arguments: JSON.stringify(args) } }));
    const results = turn.map(([, , result], at) => ({ role: "tool", tool_call_id: calls[at].id, content: typeof result === "string" ? result : JSON.stringify(result) }));
    return [{ role: "assistant", tool_calls: calls }, ...results];
  });
  const policy = "Be brief.\n\nNever refund a **basic** fare.\n\nAsk first.";
  return { task_id: 7, trial: number, reward: 0, traj: [{ role: "system", content: policy }, { role: "user", content: request }, ...steps] };
}

const reads = (count: number): Turn[] => Array.from({ length: count }, (_, at) => [["read_file", { path: `/app/lib/m${at}.ts` }, "export {}"]]);
const build: Turn = [["shell", { command: "cd /app && npm run build" }, "Exit code 2\n\x1b[31mFailed to compile\x1b[0m"]];
/** 60 steps. The edit is step 32, and the builds are 34 and 35. */
const session = trial(0, "Make the sum right", [
  ...reads(30),
  [["edit_file", { path: "/app/src/sum.ts", old_text: "a - b", new_text: "a + b" }, "Ok"]],
  [["shell", { command: "cd /app && cat > notes.md <<EOF\nFixed\nEOF\nrm old.ts" }, "Exit code 0"]],
  build,
  build,
  ...reads(24),
  "It is fully functional.",
]);

const sheet = (page: Page) => page.getByRole("dialog", { name: "Details" });
const quoted = (page: Page) => page.evaluate(() => [...(CSS.highlights.get("quote") ?? [])].map((range) => (range as Range).toString()));

async function expectAccessible(page: Page): Promise<void> {
  const { violations } = await new AxeBuilder({ page }).analyze();
  expect(violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`)).toEqual([]);
}

test.beforeEach(({ page, stepmark }) => enter(page, stepmark, "ann", "reviewer"));

test("a long session opens folded with its failed builds in sight, and every way to a step opens its chapter", async ({ page, stepmark }) => {
  await importRun(stepmark, "code", [session]);
  const review = new Review(page);
  await review.open(7);
  const chapters = review.transcript.getByRole("button", { name: /^\d+–\d+/ });
  const edit = chapters.filter({ hasText: "Edited sum.ts" });
  await expect(review.transcript.locator(".step")).toHaveCount(0);
  await expect(chapters.first()).toContainText("Make the sum right");
  await expect(edit.getByText("npm run build failed ×2")).toBeInViewport({ ratio: 1 });
  await expect(chapters.last().getByText("It is fully functional.")).toBeInViewport();
  await expectAccessible(page);

  await test.step("skimming opens nothing, and a folded step is not marked unseen", async () => {
    await review.press(".", ".");
    await expect(review.replay).toContainText("Step 32 of 60");
    await expect(edit).toHaveAttribute("aria-expanded", "false");
    await review.press("d");
    await review.expectStep(32);
    await expect(review.transcript.locator(".mark[aria-pressed=true]")).toHaveCount(0);
    await review.markDecisionPoint();
    await expect(button(review.outline, /edit_file sum\.ts/)).toBeVisible();
    await expect(button(review.outline, /Exit code 2 Failed to compile/)).toHaveCount(2);
    await review.press(";");
    await expect(link(review.transcript, "Link to step 32")).toBeHidden();
    await expect(edit.getByRole("img", { name: "Decision point" })).toBeVisible();
  });

  await test.step("keys, clicks and links", async () => {
    await review.press("Home", "p");
    await review.expectStep(32);
    await review.press(";", "End");
    await review.expectStep(60);
    await review.press("Shift+E");
    await expect(review.replay).toContainText("Step 35 of 60");
    await expect(review.transcript.locator(".node.current")).toBeInViewport();
    await edit.click();
    await expect(edit).toHaveAttribute("aria-expanded", "false");
    await review.press("j", "j");
    await review.expectStep(33);
    await open(page, (await link(review.transcript, "Link to step 34").getAttribute("href"))!);
    await review.expectStep(34);
    await expect(review.transcript.locator(".chapter[aria-expanded=true]")).toHaveCount(1);
  });
});

test("a live trajectory gains chapters as it grows, and folded ones stay so", async ({ page, stepmark }) => {
  await stepmark.run(["user", "add", "lena", "--role", "lead", "--password-stdin"], `${password}\n`);
  const token = (await stepmark.run(["token", "create", "--user", "lena", "--traces-only"])).trim();
  const headers = { Authorization: `Bearer ${token}` };
  const grow = async (steps: number) => expect(await page.request.post("/v1/traces", { headers, data: longTrace(steps) })).toBeOK();
  await grow(18);
  await open(page, "/trajectories/1");
  const review = new Review(page);
  const steps = review.transcript.locator(".chapter-steps");
  await expect(steps).toHaveCount(0);
  await grow(40);
  await expect(steps.first()).toHaveText("1–16");
  await review.press(":");
  await expect(steps).toHaveText(["1–16", "17–32", "33–40"]);
  await grow(52);
  await expect(steps).toHaveText(["1–16", "17–32", "33–48", "49–52"]);
  await expect(review.transcript.locator(".chapter[aria-expanded=true]")).toHaveText([/^49/]);
  await review.press("End");
  await review.expectStep(52);
});

test("Changes lists files with their diffs and commands with their status, and leads to their steps", async ({ page, stepmark }) => {
  await importRun(stepmark, "code", [session]);
  const review = new Review(page);
  await review.open(7);
  await review.press("h");
  await expect(sheet(page).locator("summary")).toHaveText(["/app/", "src/", /sum\.ts\s*edited\s*\+1\s*−1/, /notes\.md\s*written/, /old\.ts\s*deleted/]);
  await expect(sheet(page).locator(".added")).toHaveText(["+a + b", "+Fixed"]);
  await expect(sheet(page)).toContainText("This list is partial");
  await expectAccessible(page);
  await link(sheet(page), "Step 32").click();
  await review.expectStep(32);
  await link(sheet(page), "Commands 3").click();
  await expect(sheet(page).getByRole("listitem")).toHaveText([/cat > notes\.md.*exit 0/, /Step 34.*npm run build.*exit 2/, /Step 35/]);
  await review.press("h");
  await expect(sheet(page)).toBeHidden();
  await expect(review.outline).toBeVisible();
});

const flights = [{ flight: "H1", date: "2024-05-20", price: 121 }, { flight: "H2", date: "2024-05-21", price: 98 }];
const getUser: Call = ["get_user", { user_id: "mia" }, { address: { street: "975 Sunset Drive, ".repeat(6), city: "Austin" } }];
const getBooking: Call = ["get_booking", { booking_id: "B7" }, { flights }];
const refund = (amount: number): Turn => [["refund_booking", { booking_id: "B7", amount }, "Done"]];

test("the policy stays beside the transcript and the rubric, and is quoted from there", async ({ page, stepmark }) => {
  await importRun(stepmark, "shop", [trial(0, "Refund me", [[getUser], [getBooking], refund(219)])]);
  const review = new Review(page);
  await review.open(7);
  await expect(review.transcript.getByText("Austin", { exact: true })).toBeVisible();
  await expect(review.transcript.getByRole("row").last().getByRole("cell")).toHaveText(["H2", "2024-05-21", "98"]);

  await review.press("i");
  const rule = sheet(page).getByText("Never refund a basic fare.", { exact: true });
  await expect(rule).toBeVisible();
  const [panel, transcript] = [(await sheet(page).boundingBox())!, (await review.transcript.boundingBox())!];
  expect(panel.x + panel.width).toBeLessThanOrEqual(transcript.x + 1);
  await review.press("End");
  await review.expectStep(4);
  await rule.selectText();
  await review.press("q");
  await review.transcript.getByText("Refund me", { exact: true }).selectText();
  await review.press("q", "4");
  await expect(review.saveState).toHaveText("Saved ✓");
  await expectAccessible(page);

  await reload(page);
  await expect.poll(() => quoted(page)).toEqual(["Never refund a basic fare.", "Refund me"]);
  await review.press("h");
  await expect(sheet(page).locator(".record")).toHaveText([/booking_id B7.*refund_booking.*Step 4.*219/s]);

  await page.setViewportSize({ width: 800, height: 700 });
  await expect(sheet(page)).toBeHidden();
  await review.press("h");
  await link(sheet(page), "Step 4").click();
  await expect(sheet(page)).toBeHidden();
  await review.expectStep(4);
});

test("lookups made together or in turn are no divergence", async ({ page, stepmark }) => {
  await importRun(stepmark, "shop", [trial(0, "Refund me", [[getUser, getBooking], refund(219)]), trial(1, "Refund me", [[getUser], [getBooking], refund(98)])]);
  await open(page, "/side-by-side?id=1&id=2");
  await expect(page.locator(".likeness")).toHaveText([/Same/, /Same lookups/, /Same lookups/, /Other arguments/]);
  await expect(page.locator("#divergence + details summary")).toContainText("refund_booking");
});

test("side by side is read by keyboard, from a harmless lookup to the change that differs", async ({ page, stepmark }) => {
  await importRun(stepmark, "shop", [trial(0, "Refund me", [[getUser], "One moment", refund(219)]), trial(1, "Refund me", [[getBooking], "One moment", refund(98)])]);
  await open(page, "/side-by-side?id=1&id=2");
  const atHand = page.locator(".at-hand");
  await expect(atHand).toContainText("get_booking");
  await page.keyboard.press("c");
  await expect(atHand).toContainText("refund_booking");
  await page.keyboard.press("k");
  await page.keyboard.press("Enter");
  await expect(page.locator("details[open] > .at-hand")).toContainText("One moment");
  await expectAccessible(page);
  await load(page, () => page.keyboard.press("b"));
  await expect(page).toHaveURL(/trajectories\/1\b/);
});

test("proposals are visited, taken and taken back, and a tall step is read by keyboard", async ({ page, stepmark, pageErrors }) => {
  pageErrors.allow(/net::ERR_INTERNET_DISCONNECTED/);
  const log = Array.from({ length: 60 }, (_, at) => `line ${at}`).join("\n");
  const poll: Turn = Array.from({ length: 5 }, (): Call => ["get_log", {}, log]);
  await importRun(stepmark, "shop", [trial(0, "Refund me", [[getUser], poll, refund(219), "It is refunded."])]);
  const review = new Review(page);
  await review.open(7);
  const marked = review.transcript.locator(".mark[aria-pressed=true]");
  await review.press("p", "p");
  await review.expectStep(4);
  // The server hears of the marks only after they were taken back.
  let letThrough = () => {};
  const undone = new Promise<void>((resolve) => (letThrough = resolve));
  const sent: string[] = [];
  await page.route("/calls/mark_steps", async (route) => {
    sent.push(route.request().postDataJSON().marking);
    await undone;
    await route.continue();
  });
  await review.press("a");
  await expect(marked).toHaveCount(3);
  await expect(review.saveState).toHaveText("Saving…");
  const asksBeforeLeaving = () => page.evaluate(() => !window.dispatchEvent(new Event("beforeunload", { cancelable: true })));
  expect(await asksBeforeLeaving()).toBe(true);
  await review.press("1", "u", "u");
  await expect(marked).toHaveCount(0);
  letThrough();
  await expect(review.saveState).not.toHaveText("Saving…");
  expect(sent).toEqual(["on", "taken_back"]);
  expect(await asksBeforeLeaving()).toBe(false);
  await reload(page);
  await expect(marked).toHaveCount(0);

  await test.step("marks made offline are not called saved, and are sent later", async () => {
    await page.unrouteAll();
    await page.context().setOffline(true);
    await review.press("a");
    await expect(review.saveState).toHaveText("Not saved");
    await page.context().setOffline(false);
    await expect(review.saveState).toHaveText(/^(Saved ✓)?$/);
    await reload(page);
    await expect(marked).toHaveCount(3);
  });

  await review.press("Home", "f");
  await expect(button(review.transcript, /^Confirm/).first()).toBeInViewport();
  await review.press("=");
  await expect(review.transcript.getByText("line 59")).toHaveCount(5);
  await review.press("j", "Tab");
  await expect(link(review.transcript, "Link to step 4")).toBeFocused();
  await review.press("r");
  await expect(page.getByRole("alert")).toHaveText("There is no passing trial to show beside this one.");
});
