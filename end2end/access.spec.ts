// Every screen passes axe-core in both themes. A new screen needs one line here.
import AxeBuilder from "@axe-core/playwright";
import type { Page } from "@playwright/test";
import { expect, test } from "./fixtures";
import { ScriptedModel, says } from "./support/model";
import { button, enter, follow, link, open, unfold } from "./support/pages";
import { importRun, stepLog } from "./support/samples";

/** An address and, for a state that has none of its own, its name and how to reach it from there. */
type Screen = [address: string, state?: string, reach?: (page: Page) => Promise<unknown>];

/** On the demo's data, as a lead. */
const inDemo: Screen[] = [
  ["/"],
  ["/trajectories"],
  ["/trajectories?q=refund&min_steps=1", "selected", (page) => page.getByLabel("Select this page").check()],
  ["/trajectories?q=nosuchword", "export menu", (page) => page.getByText("Export", { exact: true }).click()],
  ["/trajectories/1"],
  ["/trajectories/1?find=e", "finding", (page) => page.locator("#find[data-row]").waitFor()],
  ["/trajectories/1", "help", (page) => page.keyboard.press("?")],
  ["/trajectories/1", "details", (page) => link(page.locator(".about"), "Details").click().then(() => page.getByRole("dialog").waitFor())],
  ["/trajectories/1", "on a phone", (page) => page.setViewportSize({ width: 375, height: 720 })],
  ["/runs"],
  ["/runs/report?run=support-agent"],
  ["/runs/report?run=shop-agent-v2", "unfolded", unfold],
  ["/trajectories?run=shop-agent-v2&review=reviewed&by_task=true", "previewing", (page) => page.keyboard.press("j").then(() => page.locator("#preview h2").waitFor())],
  ["/trajectories/1", "picking a theme", (page) => page.keyboard.press("g")],
  ["/themes", "palette", (page) => page.keyboard.press("Control+k").then(() => page.getByRole("option").first().waitFor())],
  ["/themes/3", "unfolded", unfold],
  ["/notes?run=shop-agent-v2"],
  ["/removal?run=support-agent"],
  ["/screening"],
  ["/screening/preview?name=a&pattern=refund"],
  ["/trajectories/1/checkpoints"],
  ["/queues/new", "unfolded", unfold],
  ["/queues/add?id=1"],
  ["/queues"],
  ["/queues/2"],
  ["/queues/new?id=1"],
  ["/rounds"],
  ["/rounds/1"],
  ["/rounds/1", "reviews", async (page) => {
    await follow(page.locator('main a[href^="/trajectories/"]').first());
    await button(page, /^Reviews/).click();
  }],
  ["/rounds/new"],
  ["/worklists/1/items?measure=completion"],
  ["/worklists/1/discussion", "repairing", (page) => page.locator(".repair summary").first().click()],
  ["/accuracy"],
  ["/graders"],
  ["/judges"],
  ["/judges/2", "unfolded", unfold],
  ["/judges/1/disagreements"],
  ["/compare?base=shop-agent-v1&candidate=shop-agent-v2"],
  ["/gate?run=support-agent"],
  ["/suites"],
  ["/suites/tasks?suite=default"],
  ["/suites/task?suite=default&task=1"],
  ["/cases/1"],
  ["/cases"],
  ["/exports"],
  ["/rubrics"],
  ["/rubrics/1"],
  ["/rubrics/new"],
  ["/imports"],
  ["/imports/1"],
  ["/redaction"],
];

/** What the demo lacks, as an admin. */
const withAccounts: Screen[] = [
  ["/"],
  ["/account"],
  ["/users"],
  ["/audit"],
  ["/models"],
  ["/judges/jobs/new"],
  ["/judges/jobs/new?endpoint=1&question=Rude"],
  ["/judges/jobs/1"],
  ["/conversations?conversation=chat"],
  ["/no-such-page"],
];

async function check(page: Page, [address, state, reach]: Screen): Promise<void> {
  await open(page, address);
  await reach?.(page);
  for (const colorScheme of ["light", "dark"] as const) {
    await page.emulateMedia({ colorScheme });
    // A theme changes only colours.
    const axe = new AxeBuilder({ page }).setLegacyMode();
    const { violations } = await (colorScheme === "light" ? axe : axe.withRules(["color-contrast", "link-in-text-block"])).analyze();
    const found = violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id} at ${node.target}: ${node.failureSummary}`));
    expect.soft(found, `${address} ${state ?? ""} (${colorScheme})`).toEqual([]);
  }
}

test.describe("the demo", () => {
  test.use({ server: async ({ stepmark }, use) => use(await stepmark.listen("demo")) });
  test("every screen", async ({ page }) => {
    test.setTimeout(600_000);
    const size = page.viewportSize()!;
    for (const screen of inDemo) {
      await page.setViewportSize(size);
      await test.step(`${screen[0]} ${screen[1] ?? ""}`, () => check(page, screen));
    }
  });
});

test("the pages of accounts", async ({ stepmark, server, page, pageErrors }) => {
  pageErrors.allow(/404.*no-such-page/);
  await check(page, [await server.joinLink()]);
  await check(page, ["/sign-in"]);
  await importRun(stepmark, "nightly", [{ ...stepLog(1), conversation_id: "chat" }]);
  const model = new ScriptedModel(() => says("failed"));
  await stepmark.run(["model", "add", "local", "--protocol", "openai", "--url", await model.listen(), "--model", "m"]);
  await stepmark.run(["judge", "--run", "nightly", "--model", "local", "--criterion", "completion"]);
  model.close();
  await enter(page, stepmark, "ada", "admin");
  for (const screen of withAccounts) await check(page, screen);
});
