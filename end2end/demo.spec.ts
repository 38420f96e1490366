import { existsSync } from "node:fs";
import { expect, test } from "./fixtures";
import { button, follow, link, open } from "./support/pages";
import { Review } from "./support/review";

test.use({ server: async ({ stepmark }, use) => use(await stepmark.listen("demo")) });
test.skip(({ engine }) => engine !== "sqlite", "The demo does not use the database that it is given.");

test("the demo needs no sign-in, and one click switches its role", async ({ page, database }) => {
  const importLink = link(page.getByRole("navigation", { name: "Main" }), "Import");
  await open(page, "/rounds");
  await expect(page.getByText("Demo: generated data")).toBeVisible();
  await page.setViewportSize({ width: 1280, height: 800 });
  await expect(importLink).toBeInViewport({ ratio: 1 });
  await follow(page.getByRole("row", { name: "Revealed" }).getByRole("link"));
  await expect(page.getByRole("heading", { name: /^Disagreements: [1-9]/ })).toBeVisible();

  await follow(button(page, "Switch to reviewer"));
  await expect(importLink).toHaveCount(0);
  await follow(link(page, "Home"));
  await follow(button(page, "Start reviewing"));
  await expect(new Review(page).rubric).toContainText(/0 of \d+ done/);

  await follow(button(page, "Switch to lead"));
  await expect(importLink).toBeVisible();
  expect(existsSync(database), "the demo leaves --db alone").toBe(false);
});

test("the demo tells of one theme fixed, one new, a lucky success and a gate that blocks", async ({ page }) => {
  await open(page, "/");
  await follow(link(page, "The newest run: shop-agent-v2"));
  const answer = page.getByRole("region", { name: "The answer" });
  await expect(answer.getByRole("heading", { level: 3 }).first()).toHaveText("Invents a rule to refuse");
  await expect(answer).toContainText("Passes that may be lucky: 2");
  await follow(link(answer, /points below shop-agent-v1/));
  await expect(page.getByRole("row", { name: "Invents a rule" })).toContainText("▲ Rose");
  await expect(page.getByRole("row", { name: "Refunds before" })).toContainText("▼ Fell");
  await follow(link(page, /^Refunds before/));
  await expect(page.getByText("Marked as fixed in shop-agent-v2")).toBeVisible();
  await open(page, "/gate?run=shop-agent-v2");
  await expect(page.getByRole("status")).toHaveText("Blocked");
});
