// The manual's recipes, run as they are written and in their order.
import { readFile, writeFile } from "node:fs/promises";
import path from "node:path";
import { expect, root, test } from "./fixtures";
import { Program } from "./support/program";
import { jsonLines, stepLog } from "./support/samples";
import { Client } from "./support/team";

test("the curl and pandas recipes of the API's page work", async ({ stepmark, server }) => {
  const { token } = await Client.make(stepmark, server.url);
  const folder = test.info().outputPath();
  await writeFile(`${folder}/traces.jsonl`, jsonLines(Array.from({ length: 60 }, (_, task) => stepLog(task))));
  const manual = await readFile(path.join(root, "docs/api.md"), "utf8");
  let printed = "";
  for (const [, language, code] of manual.slice(manual.indexOf("## Recipes")).matchAll(/```(sh|python)\n(.*?)```/gs)) {
    const program = language === "sh" ? "bash" : path.join(root, "end2end/sdk/.venv/bin/python");
    const recipe = new Program("bash", ["-c", 'cd "$1" && exec "$2" $3 -c "$4"', "-", folder, program, language === "sh" ? "-e" : "", code], { URL: server.url, TOKEN: token });
    expect(await recipe.finish(), recipe.describe()).toBe(0);
    printed += recipe.stdout;
  }
  for (const expected of ['"new_trajectories":60', '"new_labels":1', '"decision":"blocked"', /failed\s+30/, /judge\s+1/]) expect(printed).toMatch(expected);
});
