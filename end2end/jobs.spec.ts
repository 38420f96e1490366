import { expect, test } from "./fixtures";
import { button, confirm, enter, follow, link, open } from "./support/pages";
import { importRun, stepLog } from "./support/samples";
import { execute } from "./support/sql";

test("a lead sees failed and waiting jobs, and retries or cancels them", async ({ stepmark, database, page }) => {
  await importRun(stepmark, "nightly", [stepLog(1), stepLog(2)]);
  await enter(page, stepmark, "lena", "lead");
  await open(page, "/imports");
  await follow(link(page, "Jobs"));
  await expect(page.getByText("Nothing is running or waiting")).toBeVisible();

  // What three crashes leave of one job, and another that is not due for a long time.
  await execute(
    database,
    `INSERT INTO jobs (kind, subject, priority, batch, max_attempts, attempts, due_at)
     VALUES ('index', 1, 2, 0, 3, 3, 0), ('screen', 2, 3, 0, 3, 0, 9000000000000)`,
  );
  await open(page, "/jobs");
  const row = (state: string) => page.getByRole("row").filter({ hasText: state });
  await expect(row("Failed")).toContainText("perhaps for lack of memory");
  await expect(row("Failed").getByRole("link")).toHaveAttribute("href", /\/trajectories\/1\b/);
  await confirm(button(row("Waiting"), "Cancel"));
  expect(await stepmark.json(["report", "--run", "nightly"])).toMatchObject({ whole: false, damaged: 0 });
  expect(await stepmark.json(["jobs"])).toMatchObject({ jobs: [{ state: "failed" }, { state: "cancelled" }] });

  await follow(button(row("Failed"), "Retry"));
  await follow(button(row("Cancelled"), "Retry"));
  await expect(page.getByText("Nothing is running or waiting")).toBeVisible();
  expect(await stepmark.json(["report", "--run", "nightly"])).toMatchObject({ whole: true });
});
