import { type Locator, type Page, expect } from "@playwright/test";
import { button, follow, link, open } from "./pages";

/** The parts of the review screen. */
export class Review {
  readonly transcript: Locator;
  readonly outline: Locator;
  readonly replay: Locator;
  readonly rubric: Locator;
  readonly saveState: Locator;

  constructor(readonly page: Page) {
    this.transcript = page.getByRole("region", { name: "Transcript" });
    this.outline = page.getByRole("navigation", { name: "Outline" });
    this.replay = page.getByRole("group", { name: "Replay" });
    this.rubric = page.getByRole("complementary", { name: "Rubric" });
    this.saveState = this.rubric.getByRole("status");
  }

  /** Finds a task's first trial in the list, and opens it. */
  async open(task: string | number): Promise<void> {
    await open(this.page, `/trajectories?task=${task}&trial=0`);
    await follow(link(this.page.getByRole("table"), new RegExp(`^${task} `)));
  }

  async press(...keys: string[]): Promise<void> {
    for (const key of keys) await this.page.keyboard.press(key);
  }

  /** Clicks an answer to the question at hand. Its name follows its shortcut. */
  choose(answer: string): Promise<void> {
    return button(this.rubric, new RegExp(`^[\\d-] ?${answer}`)).click();
  }

  async expectStep(step: number): Promise<void> {
    await expect(this.replay).toContainText(`Step ${step} of `);
    await expect(link(this.transcript, `Link to step ${step}`)).toBeInViewport();
  }

  /** Marks the selected step, and waits for the server to have it. */
  async markDecisionPoint(): Promise<void> {
    await Promise.all([this.page.waitForResponse(/\/calls\/mark/), this.press("d")]);
  }
}
