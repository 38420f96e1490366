// Measures moving a step, from the key press until the frame that shows the step has been drawn.
// TRACE_FILE adds a file of your own, which must hold one trajectory.
import type { Page } from "@playwright/test";
import { expect, test } from "./fixtures";
import { enter, open } from "./support/pages";
import { importRun } from "./support/samples";
import type { Stepmark } from "./support/stepmark";
import { deepTrace, longTrace } from "./support/traces";

const targetMs = 50;
const moves = 200;

const subjects: Record<string, (stepmark: Stepmark) => Promise<unknown>> = {
  "10,000 spans": (stepmark) => importRun(stepmark, "long", [longTrace(3333)]),
  "1,000 levels": (stepmark) => importRun(stepmark, "deep", [deepTrace(1000)]),
};
const file = process.env.TRACE_FILE;
if (file) subjects[file] = (stepmark) => stepmark.run(["import", file]);

function press(page: Page, key: string): Promise<number> {
  return page.evaluate(async (key) => {
    const drawn = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    const current = () => document.querySelector("#transcript .step.current");
    const [before, start] = [current(), performance.now()];
    document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
    do await drawn();
    while (!current() || current() === before);
    return performance.now() - start;
  }, key);
}

async function measure(page: Page, what: string, key: string): Promise<void> {
  const times = [];
  for (let move = 0; move < moves; move++) times.push(await press(page, key));
  times.sort((a, b) => a - b);
  const [median, p95, slowest] = [times[moves / 2], times[moves * 0.95], times[moves - 1]];
  console.log(`  ${what}: median ${median.toFixed(0)} ms, 95th percentile ${p95.toFixed(0)} ms, slowest ${slowest.toFixed(0)} ms`);
  expect.soft(p95, what).toBeLessThan(targetMs);
}

for (const [name, load] of Object.entries(subjects)) {
  test(name, async ({ stepmark, page }) => {
    await load(stepmark);
    await enter(page, stepmark, "ann", "reviewer");
    await open(page, "/trajectories/1");
    await page.keyboard.press(":");
    await page.locator("#transcript .step.current").waitFor();
    console.log(name);
    await measure(page, "forward from the start", "j");
    await press(page, "End");
    await measure(page, "back from the end", "k");

    for (const chunk of await page.locator(".chunk").all()) {
      await chunk.evaluate((element) => element.scrollIntoView());
      await expect(chunk).not.toContainClass("waiting");
    }
    await press(page, "Home");
    await measure(page, "after scrolling through it all", "j");
  });
}
