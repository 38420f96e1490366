import AxeBuilder from "@axe-core/playwright";
import type { Page } from "@playwright/test";
import { expect, test } from "./fixtures";
import { button, enter, follow, link, open, reload } from "./support/pages";
import { Review } from "./support/review";
import { importRun, stepLog } from "./support/samples";

function isDark(page: Page): Promise<boolean> {
  // Light text means a dark page.
  return page.evaluate(() => Number(getComputedStyle(document.body).color.match(/\d+/)?.[0]) > 127);
}

test("the language follows the browser from the first screen, until it is switched", async ({ newPerson }) => {
  const page = await newPerson({ locale: "zh-CN" });
  await open(page, "/");
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("登录");
  await expect(page.locator("html")).toHaveAttribute("lang", "zh-Hans");
  await follow(button(page, "English"));
  await reload(page);
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Sign in");
});

test("the review screen and the default rubric speak Chinese", async ({ stepmark, page }) => {
  await importRun(stepmark, "nightly", [stepLog(1)]);
  await enter(page, stepmark, "ann", "reviewer");
  await new Review(page).open("refund-1");
  await follow(button(page, "简体中文"));
  const rubric = page.getByRole("complementary", { name: "评分标准" });
  await button(rubric, /部分完成/).click();
  await expect(rubric.getByRole("status")).toHaveText("已保存 ✓");
  await expect(link(page, "主页")).toBeVisible();
});

test("the theme follows the system until one is chosen, and both are accessible", async ({ stepmark, page }) => {
  await importRun(stepmark, "nightly", [stepLog(1)]);
  await enter(page, stepmark, "ann", "reviewer");
  await new Review(page).open("refund-1");
  expect(await isDark(page)).toBe(false);
  await page.emulateMedia({ colorScheme: "dark" });
  expect(await isDark(page)).toBe(true);

  for (const [theme, system] of [["Light", "dark"], ["Dark", "light"]] as const) {
    await page.emulateMedia({ colorScheme: system });
    await page.getByRole("banner").getByText("ann").click();
    await follow(button(page, theme));
    expect(await isDark(page)).toBe(theme === "Dark");
    expect((await new AxeBuilder({ page }).analyze()).violations).toEqual([]);
  }
});
