import type { Page } from "@playwright/test";
import { expect, test } from "./fixtures";
import { button, enter, follow, link, load, open, unfold } from "./support/pages";
import { Review } from "./support/review";
import { importRun } from "./support/samples";
import { markSteps } from "./support/worklists";

const trace = (conversation_id: string, ...thoughts: string[]) => ({
  conversation_id,
  steps: thoughts.map((thought, place) => ({ step_id: place + 1, thought })),
});

async function makeQueue(page: Page, name: string, ids: number[], ...options: string[]) {
  await open(page, "/trajectories");
  for (const id of ids) await page.locator(`[name=id][value="${id}"]`).check();
  await follow(button(page, "New queue"));
  await unfold(page);
  await page.getByLabel("Name", { exact: true }).fill(name);
  for (const label of ["lena", ...options]) await page.getByRole("checkbox", { name: label }).check();
  await follow(button(page, "Create"));
}

test("a later trace waits for the earlier one that is reviewed without hindsight", async ({ stepmark, page, pageErrors }) => {
  pageErrors.allow(/status of 409.*\/next/);
  await importRun(stepmark, "chats", [trace("a", "Hello", "Wait"), trace("a", "Hello", "Wait", "Refunded"), trace("b", "Bye")]);
  await enter(page, stepmark, "lena", "lead");
  await markSteps(page, 1, [1]);
  await makeQueue(page, "Later", [2, 3]);
  await makeQueue(page, "Earlier", [1], "No hindsight");
  const start = (name: string) => page.locator("section.card", { has: link(page, name) }).getByRole("button", { name: "Start reviewing" });

  await open(page, "/");
  await follow(start("Later"));
  await expect(page).toHaveURL(/trajectories\/3/);
  await button(page, "Skip…").click();
  await page.getByLabel("Why are you skipping it?").fill("Unclear");
  await follow(button(page, "Skip and open the next"));
  await start("Later").click();
  await expect(page.getByRole("alert")).toContainText("comes first, in “Earlier”");

  await follow(start("Earlier"));
  const review = new Review(page);
  await load(page, () => review.press("1", "Enter"));
  await open(page, "/");
  await follow(start("Later"));
  await expect(review.transcript).toContainText("Refunded");
});
