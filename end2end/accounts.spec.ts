import type { Page } from "@playwright/test";
import { expect, test } from "./fixtures";
import { button, confirm, enter, follow, link, open, password, reload, signIn } from "./support/pages";

async function join(page: Page, address: string, name: string): Promise<void> {
  await open(page, address);
  await page.getByLabel("Name").fill(name);
  await page.getByLabel("New password").fill(password);
  await follow(button(page, "Create account"));
}

test("the first admin joins by link and invites a lead; each link works once", async ({
  server,
  page,
  newPerson,
  pageErrors,
}) => {
  const first = await server.joinLink();
  await join(page, first, "ada");
  await follow(link(page, "People"));
  await page.getByLabel("Role to invite").selectOption("Lead");
  await follow(button(page, "Make an invitation link"));
  const invitation = await page.getByLabel("Shown once").inputValue();

  const lead = await newPerson();
  await join(lead, invitation, "李雷");
  await expect(link(lead.getByRole("navigation"), "Import")).toBeVisible();
  await expect(link(lead, "People")).toHaveCount(0);

  pageErrors.allow(/status of 4\d\d.*\/join\//);
  const latecomer = await newPerson();
  for (const used of [first, invitation]) {
    await open(latecomer, used);
    await expect(latecomer.getByText("This link has been used or has expired.")).toBeVisible();
  }
});

test("signing in leads back to the page that was asked for", async ({ stepmark, page, pageErrors }) => {
  await enter(page, stepmark, "ann", "reviewer");
  await page.getByRole("banner").getByText("ann").click();
  await follow(button(page, "Sign out"));

  pageErrors.allow(/status of 400.*\/sign-in/);
  await open(page, "/rubrics");
  await page.getByLabel("Name").fill("ann");
  await page.getByLabel("Password").fill("not the password");
  await button(page, "Sign in").click();
  await expect(page.getByRole("alert")).toHaveText("The name or password is wrong.");
  await page.getByLabel("Password").fill(password);
  await follow(button(page, "Sign in"));
  await expect(page).toHaveURL("/rubrics");
});

test("a reset or a deactivation ends a sign-in, and the last admin stays", async ({
  stepmark,
  page,
  newPerson,
  pageErrors,
}) => {
  const reviewer = await newPerson();
  await enter(page, stepmark, "ada", "admin");
  await enter(reviewer, stepmark, "ann", "reviewer");
  const row = (name: string) => page.getByRole("row").filter({ has: page.getByLabel(`Role of ${name}`) });

  await open(page, "/users");
  await confirm(button(row("ann"), "Reset password"));
  await reload(reviewer);
  await expect(reviewer).toHaveURL(/\/sign-in/);
  await open(reviewer, await page.getByLabel("Shown once").inputValue());
  await reviewer.getByLabel("New password").fill("another long password");
  await follow(button(reviewer, "Save and sign in"));
  await signIn(reviewer, "ann", "another long password");

  await confirm(button(row("ann"), "Deactivate"));
  await reload(reviewer);
  await expect(reviewer).toHaveURL(/\/sign-in/);

  pageErrors.allow(/status of 4\d\d.*\/users\//);
  await page.getByLabel("Role of ada").selectOption("Reviewer");
  await button(row("ada"), "Change").click();
  await expect(page.getByRole("alert")).toContainText("This is the last admin.");
});
