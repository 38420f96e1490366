import { writeFile } from "node:fs/promises";
import { expect, test } from "./fixtures";
import { button, enter, follow, link, open, unfold } from "./support/pages";
import { importRun, jsonLines, stepLog } from "./support/samples";
import { markSteps } from "./support/worklists";

test("pages say what is hidden, and offer other trials all the same", async ({ stepmark, page }) => {
  const file = test.info().outputPath("run.jsonl");
  await writeFile(file, jsonLines([0, 1].map((trial) => ({ ...stepLog(1), trial, reference_answer: "forty-two" }))));
  await stepmark.run(["import", file, "--suite", "refunds"]);
  await enter(page, stepmark, "lena", "lead");
  await markSteps(page, 1, [2]);
  await open(page, "/queues/new?id=1");
  await unfold(page);
  await page.getByLabel("Name", { exact: true }).fill("Sample");
  for (const name of ["lena", "No hindsight", "Hide the names"]) await page.getByRole("checkbox", { name }).check();
  await follow(button(page, "Create"));

  await open(page, "/runs");
  await expect(page.getByText("Here they count as unknown.")).toBeVisible();
  await open(page, "/trajectories?q=absent");
  await expect(page.getByText("Trajectories left out: 1.")).toBeVisible();
  await expect(page.getByText("Nothing matches")).toBeVisible();
  await open(page, "/trajectories");
  await expect(page.getByText("Trajectories left out")).toHaveCount(0);
  await expect(page.locator("tbody tr:has([value='1'])").getByRole("cell", { name: "Hidden", exact: true }).first()).toBeVisible();

  await open(page, "/trajectories/2");
  await expect(page.locator(".about")).toContainText("another trial of this task without hindsight");
  await page.keyboard.press("s");
  await expect(page.locator("#sheet tbody td")).toHaveText(["task refund-1", "Hidden", "Hidden", "Hidden"]);

  await open(page, "/trajectories/1");
  await expect(page.locator(".about")).not.toContainText("without hindsight");
  await page.keyboard.press("s");
  await expect(page.locator("#sheet tbody tr")).toHaveCount(1);
  await page.keyboard.press("Escape");
  await page.locator(".about").getByRole("link", { name: "Details" }).click();
  await expect(page.locator("#sheet dt")).toHaveText(["Task", "Trial"]);
});

test("a reviewer's pages leave out the runs whose names are hidden, and say so", async ({ stepmark, page: lead, newPerson, pageErrors }) => {
  await importRun(stepmark, "zeta-run", [1, 2].map((task) => stepLog(task)));
  const ann = await newPerson();
  await enter(lead, stepmark, "lena", "lead");
  await enter(ann, stepmark, "ann", "reviewer");
  await open(lead, "/queues/new?id=1");
  await unfold(lead);
  await lead.getByLabel("Name", { exact: true }).fill("Sample");
  for (const name of ["ann", "Hide the names"]) await lead.getByRole("checkbox", { name }).check();
  await follow(button(lead, "Create"));

  for (const address of ["/runs", "/compare", "/trajectories"]) {
    await open(ann, address);
    await expect(ann.getByText("hides which runs it draws on")).toBeVisible();
    await expect(ann.locator("main")).not.toContainText(/zeta|No runs yet/);
  }
  pageErrors.allow(/404/);
  await ann.goto("/runs/report?run=zeta-run");
  await expect(ann.getByText("is open to you")).toBeVisible();

  await open(ann, "/");
  await follow(button(ann, "Start reviewing"));
  await expect(await ann.request.post("/worklists/1/skip", { form: { trajectory: 1, reason: "Too long" } })).toBeOK();
  await open(ann, "/runs");
  await expect(link(ann, "zeta-run")).toBeVisible();
  await expect(ann.getByText("hides which runs it draws on")).toHaveCount(0);
});
