import type { Page } from "@playwright/test";

/** From now on, time on this page passes only by `page.clock.runFor`. */
export async function stopClock(page: Page): Promise<void> {
  await page.clock.install({ time: 0 });
  await page.clock.pauseAt(3_600_000);
  // Playwright numbers its timers from 1e12. Browsers use 32 bits and so does wasm, which could not clear them.
  await page.evaluate(() => {
    const timers: Window = window;
    const { setInterval, clearInterval } = timers;
    const ids: number[] = [];
    timers.setInterval = (handler, pause) => ids.push(setInterval(handler, pause));
    timers.clearInterval = (id = 0) => clearInterval(ids[id - 1]);
  });
}
