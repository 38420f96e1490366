// Single sign-on, against a real provider.
import type { Page } from "@playwright/test";
import { test as base, expect } from "./fixtures";
import { button, confirm, enter, follow, link, open, password, reload, select, signIn } from "./support/pages";
import { IdentityProvider, clientId, clientSecret } from "./support/provider";
import { importRun, stepLog } from "./support/samples";
import type { Stepmark } from "./support/stepmark";

const test = base.extend<{ provider: IdentityProvider }>({
  server: async ({ stepmark }, use) => {
    stepmark.variables = { STEPMARK_SSO_SECRET: clientSecret };
    await use(await stepmark.listen("serve"));
  },
  provider: async ({ server, pageErrors }, use) => {
    pageErrors.allow(/status of (400|403|503).*\/sign-in\/provider/);
    const provider = new IdentityProvider(server.url);
    provider.people.set("id-ada", { preferred_username: "ada.l" });
    provider.people.set("id-wang", { preferred_username: "小王", groups: ["reviewers", "finance"] });
    await provider.start();
    await use(provider);
    await provider.stop();
  },
});

async function setUp(stepmark: Stepmark, provider: IdentityProvider): Promise<void> {
  await stepmark.run(["sso", "set", "--issuer", provider.issuer, "--client-id", clientId, "--name", "Acme"]);
  await stepmark.run(["sso", "rule", "groups", "reviewers", "--role", "reviewer"]);
}

async function answerAs(page: Page, subject: string): Promise<void> {
  await page.getByLabel("Subject").fill(subject);
  await follow(button(page, "Continue"));
}

/** From signed out, both here and at the provider. */
async function goToProvider(page: Page, address = "/"): Promise<void> {
  await page.context().clearCookies();
  await open(page, address);
  await link(page, "Continue with Acme").click();
  await page.getByLabel("Subject").waitFor();
}

async function isSignedIn(page: Page): Promise<boolean> {
  return (await page.request.get("/account")).ok();
}

test("an admin sets it up, and rules then give and take a role and a group", async ({ stepmark, provider, page, newPerson }) => {
  await importRun(stepmark, "bank", [stepLog(1)]);
  await stepmark.run(["group", "add", "Finance"]);
  await stepmark.run(["restrict", "--run", "bank", "--to", "Finance"]);
  await enter(page, stepmark, "ada", "admin");
  await open(page, "/users");
  await follow(link(page, "Single sign-on"));
  await page.getByLabel("Issuer").fill(provider.issuer);
  await page.getByLabel("Client ID").fill(clientId);
  await page.getByLabel("Name on the sign-in page").fill("Acme");
  await follow(button(page, "Save"));

  const wang = await newPerson();
  await goToProvider(wang);
  await answerAs(wang, "id-wang");
  await expect(wang.getByRole("alert")).toContainText(/You have no account here.*id-wang/s);

  for (const [value, grant] of [["reviewers", "Role: Reviewer"], ["finance", "Group: Finance"]]) {
    await page.getByLabel("Claim").fill("groups");
    await page.getByLabel("Value").fill(value);
    await select(page, "Gives").selectOption(grant);
    await follow(button(page, "Add rule"));
  }
  await goToProvider(wang, "/runs");
  await answerAs(wang, "id-wang");
  await expect(wang).toHaveURL("/runs");
  await expect(link(wang, "bank")).toBeVisible();
  await open(page, "/users");
  await expect(page.getByRole("row", { name: /小王/ })).toContainText(/Finance.*Acme, whose rules set the role/);

  provider.people.set("id-wang", { groups: ["reviewers"] });
  await open(wang, "/sign-in/provider?back=/runs");
  await expect(wang).toHaveURL("/runs");
  await expect(wang.getByText("bank")).toHaveCount(0);

  provider.people.set("id-wang", {});
  await open(wang, "/sign-in/provider");
  await expect(wang.getByText("No rule gives you a role here any more.")).toBeVisible();
  expect(await isSignedIn(wang)).toBe(false);
});

test("accounts are linked, passwords go off, and the command line lets an admin back in", async ({ stepmark, provider, page, newPerson, pageErrors }) => {
  await setUp(stepmark, provider);
  const wang = await newPerson();
  await enter(wang, stepmark, "wang", "lead");
  await enter(page, stepmark, "ada", "admin");
  // Being signed in at the provider as someone else links nobody.
  provider.people.set("id-other", {});
  await page.goto("/sign-in/provider");
  await answerAs(page, "id-other");
  await open(page, "/account");
  await page.getByLabel("Your password").fill(password);
  await button(page, "Link to Acme").click();
  await answerAs(page, "id-ada");
  await expect(page.getByText("Linked to ada.l at Acme.")).toBeVisible();
  await expect(button(page, "Change password")).toHaveCount(0);

  // Home keeps asking after imports, for a lead who has just been signed out too.
  pageErrors.allow(/status of 401.*\/imports\/status/);
  await open(page, "/sso");
  await select(page, "Who may use a password").selectOption("Nobody");
  await follow(button(page, "Save"));
  await reload(wang);
  await expect(link(wang, "Continue with Acme")).toBeVisible();
  await expect(wang.getByLabel("Password")).toHaveCount(0);

  await follow(link(page, /With no way in: 1/));
  await follow(link(page, "wang"));
  for (const typed of ["id-wnag", "id-wang"]) {
    await page.getByLabel("Their ID at Acme").fill(typed);
    await confirm(button(page, "Link"));
  }
  await goToProvider(wang, "/account");
  await answerAs(wang, "id-wang");
  await expect(wang.getByRole("heading", { name: "wang", exact: true })).toBeVisible();

  expect(await stepmark.json(["sso", "rules"])).toEqual({ rules: [{ number: 1, claim: "groups", value: "reviewers", role: "reviewer" }] });
  expect(await stepmark.json(["sso", "remove-rule", "1"])).toEqual({ rules: [] });

  await provider.stop();
  await page.context().clearCookies();
  const reset = ["user", "reset-password", "ada", "--password-stdin"];
  expect((await stepmark.attempt(reset, `${password}\n`)).stderr).toContain("stepmark sso set --passwords everyone");
  await stepmark.run(["sso", "set", "--passwords", "everyone"]);
  await stepmark.run(reset, `${password}\n`);
  await signIn(page, "ada");
  expect(await isSignedIn(page)).toBe(true);
});

test("an admin is told first that a change ends a guest's password, or deletes a rule", async ({ stepmark, provider, page }) => {
  await setUp(stepmark, provider);
  await stepmark.run(["user", "add", "gil", "--role", "guest", "--password-stdin"], `${password}\n`);
  await stepmark.run(["group", "add", "Finance"]);
  await stepmark.run(["sso", "rule", "groups", "finance", "--group", "Finance"]);
  await stepmark.run(["sso", "rule", "sub", "id-ada", "--role", "admin"]);
  await stepmark.run(["sso", "set", "--passwords", "guests"]);
  await goToProvider(page, "/users");
  await answerAs(page, "id-ada");

  const asked: string[] = [];
  page.on("dialog", (dialog) => asked.push(dialog.message()));
  await select(page, "Role of gil").selectOption("reviewer");
  const change = page.getByRole("row", { name: /gil/ }).getByRole("button", { name: "Change" });
  await confirm(change);
  await expect(page.getByRole("row", { name: /gil/ })).toContainText("No way in");

  await follow(link(page, "Groups"));
  await confirm(button(page, "Delete"));
  expect(asked).toEqual([expect.stringContaining("cannot sign in until you link"), expect.stringContaining("(1) are deleted too")]);
  expect((await stepmark.json(["sso", "rules"])).rules).toHaveLength(2);
});

test("the first admin can join through the provider", async ({ stepmark, server, provider, page }) => {
  await setUp(stepmark, provider);
  await goToProvider(page, await server.joinLink());
  await answerAs(page, "id-ada");
  await open(page, "/users");
  await expect(select(page, "Role of ada.l")).toHaveValue("admin");
});

test("someone who tries again keeps their invitation, or the page that they wanted", async ({ stepmark, provider, page, newPerson }) => {
  await setUp(stepmark, provider);
  await enter(page, stepmark, "ada", "admin");
  await open(page, "/users");
  await select(page, "Role to invite").selectOption("guest");
  await follow(button(page, "Make an invitation link"));
  const invitation = await page.getByLabel("Shown once").inputValue();

  const wang = await newPerson();
  const cancelAndTryAgain = async (address: string) => {
    await goToProvider(wang, address);
    await follow(button(wang, "Cancel"));
    await expect(wang.getByRole("alert")).toContainText("Acme did not sign you in");
    await link(wang, "Continue with Acme").click();
    await answerAs(wang, "id-wang");
  };
  await cancelAndTryAgain(invitation);
  await open(page, "/users");
  await expect(select(page, "Role of 小王")).toHaveValue("guest");

  await cancelAndTryAgain("/account");
  await expect(wang).toHaveURL("/account");

  await select(page, "Role to invite").selectOption("guest");
  await follow(button(page, "Make an invitation link"));
  await goToProvider(wang, await page.getByLabel("Shown once").inputValue());
  await follow(button(wang, "Cancel"));
  await wang.getByLabel("Name").fill("kim");
  await wang.getByLabel("New password").fill(password);
  await follow(button(wang, "Create account"));
  expect(await isSignedIn(wang)).toBe(true);
});

test("someone who is turned away can read why in Chinese, and use another account", async ({ stepmark, provider, page }) => {
  await setUp(stepmark, provider);
  await goToProvider(page, "/runs");
  await answerAs(page, "id-ada");
  await expect(page.getByRole("alert")).toContainText(/You are ada\.l at Acme.*id-ada/s);
  await follow(button(page, "简体中文"));
  await expect(page.getByRole("alert")).toContainText(/你在这里还没有账号.*id-ada/s);
  await link(page, "使用 Acme 的其他账号").click();
  await page.getByLabel("Subject").fill("id-wang");
  await button(page, "Continue").click();
  await expect(page).toHaveURL("/runs");
});

test("an admin is asked before linked accounts lose their provider", async ({ stepmark, provider, page }) => {
  await setUp(stepmark, provider);
  await stepmark.run(["user", "add", "wang", "--role", "lead"]);
  await stepmark.run(["user", "link", "wang", "--subject", "id-wang"]);
  await enter(page, stepmark, "ada", "admin");
  await open(page, "/sso");
  const asked: string[] = [];
  page.on("dialog", (dialog) => asked.push(dialog.message()));
  await page.getByLabel("Issuer").fill("");
  await confirm(button(page, "Save"));
  expect(asked).toEqual([expect.stringContaining("Linked accounts (1) are signed out")]);
  await expect(page.getByText("Single sign-on is off.")).toBeVisible();
});

test("a wrong state, a replayed code, an expired token and another audience let nobody in", async ({ stepmark, provider, page }) => {
  await setUp(stepmark, provider);
  const expectRefusal = async (why: string) => {
    await expect(page.getByRole("alert")).toContainText(why);
    expect(await isSignedIn(page)).toBe(false);
  };
  /** Where the provider, which knows this browser by now, would send it back to. */
  const wayBack = async () => {
    const next = async (address: string) => (await page.request.get(address, { maxRedirects: 0 })).headers().location;
    return new URL(await next(await next("/sign-in/provider")));
  };
  await goToProvider(page);
  await follow(button(page, "Cancel"));
  await expectRefusal("Acme did not sign you in: access_denied");

  for (const [forged, why] of [
    [{ exp: Math.floor(Date.now() / 1000) - 60 }, "ID token expired"],
    [{ aud: "another-client" }, "Invalid audiences"],
    [{ nonce: "another" }, "Invalid nonce"],
  ] as const) {
    provider.forged = forged;
    await goToProvider(page);
    await answerAs(page, "id-wang");
    await expectRefusal(why);
  }
  provider.forged = {};

  const good = await wayBack();
  await open(page, good.href.replace("state=", "state=x"));
  await expectRefusal("Start again");
  await open(page, good.href);
  expect(await isSignedIn(page)).toBe(true);

  await page.context().clearCookies({ name: "stepmark_sign_in" });
  await open(page, good.href);
  await expectRefusal("used already");
  const replayed = await wayBack();
  replayed.searchParams.set("code", good.searchParams.get("code")!);
  await open(page, replayed.href);
  await expectRefusal("invalid_grant");
});

test("a provider that is down is named, and one that is back with a new key works", async ({ stepmark, server, provider, page, newPerson }) => {
  await setUp(stepmark, provider);
  await goToProvider(page);
  await answerAs(page, "id-wang");

  await provider.stop();
  const other = await newPerson();
  await open(other, "/runs");
  await follow(link(other, "Continue with Acme"));
  await expect(other.getByRole("alert")).toContainText("Acme gave no usable answer");
  expect(await isSignedIn(page)).toBe(true);

  await provider.start();
  await link(other, "Continue with Acme").click();
  await answerAs(other, "id-wang");
  await expect(other).toHaveURL("/runs");

  stepmark.variables = { STEPMARK_SSO_SECRET: "outdated" };
  await server.restart();
  await goToProvider(other);
  await answerAs(other, "id-wang");
  await expect(other.getByRole("alert")).toContainText("check the client ID and STEPMARK_SSO_SECRET");
  expect(stepmark.programs.map((program) => program.stderr).join()).not.toMatch(/code=|outdated/);
});
