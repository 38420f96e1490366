// Guests, restricted runs, and the limits of tokens and sign-ins.
import { expect, test } from "./fixtures";
import { button, confirm, enter, follow, link, load, open, reload, signIn, unfold } from "./support/pages";
import { Review } from "./support/review";
import { importRun, stepLog } from "./support/samples";

test("an admin restricts a run to a group, and it is not there for anyone else", async ({ stepmark, page, newPerson, pageErrors }) => {
  await importRun(stepmark, "bank", [stepLog(1)]);
  await importRun(stepmark, "shop", [stepLog(2)]);
  const ann = await newPerson();
  await enter(ann, stepmark, "ann", "reviewer");
  await enter(page, stepmark, "ada", "admin");
  await open(page, "/groups");
  await page.getByLabel("Name of a new group").fill("Finance");
  await follow(button(page, "Create group"));

  await open(page, "/manage?kind=run&id=bank");
  await page.getByRole("checkbox", { name: "Finance" }).check();
  await follow(button(page, "Restrict"));
  await expect(page.getByText("Restricted: Finance")).toBeVisible();

  pageErrors.allow(/status of 404.*\/trajectories\/1/);
  expect((await ann.request.get("/trajectories/1")).status()).toBe(404);
  await open(ann, "/runs");
  await expect(link(ann, "shop")).toBeVisible();
  await expect(ann.getByText("bank")).toHaveCount(0);

  await open(page, "/users");
  await follow(link(page, "ann"));
  await expect(page.getByText("Runs that ann can open: 1 of 2.")).toBeVisible();
  await expect(page.getByRole("row", { name: /bank/ })).toContainText("Closed. It is for: Finance");

  await open(page, "/groups");
  await page.getByRole("checkbox", { name: "ann" }).check();
  await follow(button(page, "Save"));
  await reload(ann);
  await expect(link(ann, "bank")).toBeVisible();

  await confirm(button(page, "Delete"));
  await open(page, "/restrictions");
  await expect(page.getByRole("row", { name: /bank/ })).toContainText("Admins only");
});

test("a rule from the command line restricts a run as it arrives", async ({ stepmark, page }) => {
  await enter(page, stepmark, "lena", "lead");
  await stepmark.run(["group", "add", "support"]);
  await stepmark.run(["restrict", "--matching", "customer-*", "--to", "Support"]);
  await importRun(stepmark, "Customer-7", [stepLog(1)]);
  const runs = async () => await (await page.request.get("/api/v1/runs")).text();
  expect(await runs()).not.toContain("Customer-7");
  await stepmark.run(["group", "add", "support", "--member", "lena"]);
  expect(await runs()).toContain("Customer-7");
});

test("a guest grades what is handed to them, redacted, until the queue closes", async ({ stepmark, page, newPerson }) => {
  await importRun(
    stepmark,
    "mail",
    [1, 2].map((task) => ({ ...stepLog(task), instruction: "Write to mia@example.com" })),
  );
  const guest = await newPerson();
  await enter(guest, stepmark, "kim", "guest");
  await expect(guest.getByText("You are a guest")).toBeVisible();
  await enter(page, stepmark, "lena", "lead");
  await open(page, "/queues/new?all=true");
  await unfold(page);
  await page.getByRole("checkbox", { name: "kim" }).check();
  await follow(button(page, "Create"));

  await reload(guest);
  await expect(guest.getByRole("navigation").getByRole("link")).toHaveText(["Home"]);
  await follow(button(guest, "Start reviewing"));
  await expect(guest.getByRole("heading", { level: 1 })).toHaveText("Write to <EMAIL_1>");
  const review = new Review(guest);
  for (let done = 0; done < 2; done++) {
    for (const answer of ["Yes", "Complete", "Good"]) await review.choose(answer);
    await load(guest, () => review.press("Enter"));
  }
  await expect(guest.getByText("Nothing is left for you here.")).toBeVisible();
  expect((await guest.request.get("/trajectories")).status()).toBe(403);
  expect(await (await guest.request.get("/trajectories/1")).text()).not.toContain("mia@");

  await open(page, "/manage?kind=queue&id=1");
  await confirm(button(page, "Close the queue"));
  expect((await guest.request.get("/trajectories/1")).status()).toBe(404);
});

test("a token is limited as it is made, and another sign-in is ended", async ({ stepmark, page, newPerson }) => {
  await importRun(stepmark, "nightly-1", [stepLog(1)]);
  await importRun(stepmark, "other", [stepLog(2)]);
  await enter(page, stepmark, "lena", "lead");
  const elsewhere = await newPerson();
  await signIn(elsewhere, "lena");

  await open(page, "/account");
  await page.getByLabel("Token name").fill("notebook");
  await page.getByLabel("Can do").selectOption("Only read");
  await page.getByLabel("Days until it expires").fill("7");
  await page.getByText("Limit its runs").click();
  await page.getByLabel("Only these runs").fill("nightly-*\n");
  await follow(button(page, "Create token"));
  const headers = { authorization: `Bearer ${await page.getByLabel("Shown once").inputValue()}` };
  await expect(page.getByRole("row", { name: /notebook/ })).toContainText(/Only read.*Expires.*Only runs named nightly-\*/s);
  const runs = await (await page.request.get("/api/v1/runs", { headers })).text();
  expect([runs.includes("nightly-1"), runs.includes("other")]).toEqual([true, false]);
  expect((await page.request.put("/api/v1/runs?run=nightly-1", { headers, data: {} })).status()).toBe(403);

  await follow(button(page, "End"));
  await expect(page.getByText("This browser")).toBeVisible();
  expect((await elsewhere.request.get("/api/v1/runs")).status()).toBe(401);
});
