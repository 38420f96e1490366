import type { Page } from "@playwright/test";
import { expect, test } from "./fixtures";
import { enter, follow, link, load, open } from "./support/pages";
import { jsonLines, stepLog } from "./support/samples";

const chat = [
  { role: "user", content: "北京今天天气怎么样？" },
  { role: "assistant", content: "晴。" },
];
const files = {
  "refunds.jsonl": `${jsonLines([stepLog(1)])}{"task_id": "cut off\n${jsonLines([stepLog(2)])}`,
  "对话.txt": JSON.stringify({ messages: chat }),
};

async function upload(page: Page): Promise<void> {
  const chosen = Object.entries(files).map(([name, text]) => ({ name, mimeType: "text/plain", buffer: Buffer.from(text) }));
  await open(page, "/imports");
  await load(page, () => page.getByLabel("Drop files here").setInputFiles(chosen));
}

test("uploads load their good records, name the bad one, and add nothing twice", async ({ stepmark, page }) => {
  const figure = (name: string) => page.getByRole("term").filter({ hasText: name }).locator("+ dd");
  await enter(page, stepmark, "lena", "lead");

  await upload(page);
  await expect(figure("New trajectories")).toHaveText("3");
  await expect(figure("Tool calls")).toHaveText("6");
  await expect(figure("Problems")).toHaveText("1");
  await expect(page.getByRole("row", { name: "Cut short" })).toContainText(/refunds\.jsonl.*line 2/);

  await upload(page);
  await expect(figure("Trajectories read")).toHaveText("3");
  await expect(figure("New trajectories")).toHaveText("0");

  await follow(link(page, "Open 对话"));
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Trajectories 1");
  await expect(link(page, /北京今天天气怎么样/)).toBeVisible();
});
