// Steps that many tests share.
import { readFile } from "node:fs/promises";
import { type Locator, type Page, expect } from "@playwright/test";
import { parse } from "csv-parse/sync";
import type { Stepmark } from "./stepmark";

export const password = "correct horse battery";

export function button(within: Page | Locator, name: string | RegExp): Locator {
  return within.getByRole("button", { name, exact: true });
}

export function link(within: Page | Locator, name: string | RegExp): Locator {
  return within.getByRole("link", { name, exact: true });
}

export function select(within: Page | Locator, name: string): Locator {
  return within.getByRole("combobox", { name, exact: true });
}

/** Waits until the page has loaded, and takes keys and clicks. */
export async function ready(page: Page): Promise<void> {
  await page.waitForLoadState("load");
  await page.locator("html[data-ready]").waitFor();
}

/** Does something that loads a page, and waits until that page is ready. */
export async function load(page: Page, action: () => Promise<unknown>): Promise<void> {
  await Promise.all([page.waitForEvent("load"), action()]);
  await ready(page);
}

export function open(page: Page, address: string): Promise<void> {
  return load(page, () => page.goto(address));
}

export function reload(page: Page): Promise<void> {
  return load(page, () => page.reload());
}

/** Clicks a link or button that loads a page. */
export function follow(control: Locator): Promise<void> {
  return load(control.page(), () => control.click());
}

/** The same, for one that first asks whether to go on. */
export function confirm(control: Locator): Promise<void> {
  control.page().once("dialog", (dialog) => void dialog.accept());
  return follow(control);
}

export async function signIn(page: Page, name: string, secret = password): Promise<void> {
  await open(page, "/sign-in");
  await page.getByLabel("Name").fill(name);
  await page.getByLabel("Password").fill(secret);
  await follow(button(page, "Sign in"));
}

/** Makes an account on the command line, and signs the page in to it. */
export async function enter(page: Page, stepmark: Stepmark, name: string, role: string): Promise<void> {
  await stepmark.run(["user", "add", name, "--role", role, "--password-stdin"], `${password}\n`);
  await signIn(page, name);
}

/** Clicks a link, and gives the text of the file that it downloads. */
export async function download(control: Locator): Promise<string> {
  const [file] = await Promise.all([control.page().waitForEvent("download"), control.click()]);
  return readFile(await file.path(), "utf8");
}

export async function downloadExport(page: Page, kind: "Labels" | "Verdicts"): Promise<string> {
  const entry = link(page, new RegExp(`^${kind}`));
  if (!(await entry.isVisible())) await page.getByText("Export", { exact: true }).click();
  return download(entry);
}

export function parseCsv(text: string): Record<string, string>[] {
  expect(text[0], "Excel needs a byte-order mark to read UTF-8").toBe("\ufeff");
  return parse(text, { bom: true, columns: true });
}

/** Opens all of a page's folded detail. */
export async function unfold(page: Page): Promise<void> {
  const folded = page.locator("details.fold:not([open]) > summary");
  while (await folded.count()) await folded.first().click();
}
