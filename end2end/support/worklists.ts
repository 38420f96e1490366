import { type Page, expect } from "@playwright/test";
import { button, follow, open, unfold } from "./pages";

/** Marks steps of the trajectories 1 to `count`, whose span ids are their numbers. */
export async function markSteps(page: Page, count: number, steps: number[]): Promise<void> {
  for (let trajectory = 1; trajectory <= count; trajectory++) {
    const reply = await page.request.post("/calls/mark_steps", { data: { trajectory, spans: steps.map(String), marking: "on" } });
    expect(reply.ok()).toBe(true);
  }
}

/** Makes a queue of every trajectory for the signed-in lead, with these options ticked, and opens its first. */
export async function startQueue(page: Page, reviewer: string, ...options: string[]): Promise<void> {
  await open(page, "/queues/new?all=true");
  await unfold(page);
  await page.getByLabel("Name", { exact: true }).fill("Sample");
  for (const label of [reviewer, ...options]) await page.getByRole("checkbox", { name: label }).check();
  await follow(button(page, "Create"));
  await follow(button(page, "Start reviewing"));
}
