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
  await follow(link(page, "My work"));
  await follow(button(page, "Start reviewing"));
  await expect(new Review(page).rubric).toContainText(/0 of \d+ done/);

  await follow(button(page, "Switch to lead"));
  await expect(importLink).toBeVisible();
  expect(existsSync(database), "the demo leaves --db alone").toBe(false);
});
