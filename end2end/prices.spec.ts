import { expect, test } from "./fixtures";
import { button, enter, follow, link, load, open, unfold } from "./support/pages";
import { importRun } from "./support/samples";

const usage = { prompt_tokens: 1_000_000, completion_tokens: 100_000 };
const messages = [{ role: "user", content: "Hello" }, { role: "assistant", content: "Hello", usage }];

test("a price gives a cost that is marked, and an unpriced model has none", async ({ stepmark, page }) => {
  await importRun(stepmark, "nightly", ["small", "unpriced"].map((model) => ({ task_id: model, model, messages })));
  await enter(page, stepmark, "lena", "lead");
  await open(page, "/runs/report?run=nightly");
  await unfold(page);
  await follow(link(page, "Prices").last());
  const file = JSON.stringify({ small: { input_cost_per_token: 2e-6, output_cost_per_token: 1e-5 } });
  await load(page, () => page.getByLabel("Import LiteLLM's JSON").setInputFiles({ name: "p.json", mimeType: "text/plain", buffer: Buffer.from(file) }));
  await expect(page.getByText("1 of 2 priced")).toBeVisible();
  const row = page.locator(".price", { hasText: "small" });
  await expect(row.getByLabel("Input")).toHaveValue("2");
  await row.getByLabel("Output").fill("20");
  const other = page.locator(".price", { hasText: "unpriced" }).getByLabel("Input");
  await other.fill("7");
  await button(row, "Save").click();
  await expect(row.getByText("Saved")).toBeVisible();
  await expect(other).toHaveValue("7");

  const openTask = async (task: string) => {
    const { items } = (await (await page.request.get(`/api/v1/trajectories?task=${task}`)).json()) as { items: { id: number }[] };
    await open(page, `/trajectories/${String(items[0]?.id)}`);
  };
  await expect(async () => {
    await openTask("small");
    await expect(page.locator(".about")).toContainText("≈ $4.0000 by the price table", { timeout: 500 });
  }).toPass({ timeout: 30_000 });
  await openTask("unpriced");
  await expect(page.locator(".about")).not.toContainText("$");
  await open(page, "/runs/report?run=nightly");
  await unfold(page);
  await expect(page.getByText("1 of the 1 costs are not in the record")).toBeVisible();
});
