// node page-time.js URL TEXT READY_SELECTOR [TOKEN]
// Times a page from navigation until TEXT is visible and the selector matches: the median of five, cold and warm.
import { execFileSync } from "node:child_process";
import { chromium } from "@playwright/test";

const [url, text, ready, token] = process.argv.slice(2);
const executablePath = execFileSync("../scripts/find-chromium", { encoding: "utf8" }).trim();

/**
 * Runs in the page.
 * @param {string[]} wanted
 */
function timeWhenReadable([text, ready]) {
  return document.querySelector(ready) && document.body?.innerText.includes(text) && performance.now();
}

/** @type {Record<string, number[]>} */
const samples = { cold_ms: [], warm_ms: [], code_kb: [] };
for (let round = 0; round < 5; round++) {
  const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 }, extraHTTPHeaders: token ? { authorization: `Bearer ${token}` } : {} });
  const readable = async () => Number(await (await page.waitForFunction(timeWhenReadable, [text, ready], { polling: 20, timeout: 120_000 })).jsonValue());
  await page.goto(url, { waitUntil: "commit" });
  samples.cold_ms.push(await readable());
  const loaded = await page.evaluate(() => performance.getEntriesByType("resource").map((entry) => entry.toJSON()));
  samples.code_kb.push(loaded.filter(({ name }) => /\.(js|wasm|css)$/.test(name)).reduce((sum, { transferSize }) => sum + transferSize, 0) / 1000);
  // Not `reload`: Phoenix rewrites its address, and shows no trace when that one is reloaded.
  await page.goto(url, { waitUntil: "commit" });
  samples.warm_ms.push(await readable());
  await browser.close();
}
console.log(JSON.stringify(Object.fromEntries(Object.entries(samples).map(([key, values]) => [key, values.sort((a, b) => a - b)[2]]))));
