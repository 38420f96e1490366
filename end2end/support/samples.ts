// Small generated step logs.
import { writeFile } from "node:fs/promises";
import { test } from "@playwright/test";
import type { Stepmark } from "./stepmark";

/** A trial of the task `refund-N`, in which each step looks an order up. Even tasks pass. */
export function stepLog(task: number, steps = 3): object {
  return {
    task_id: `refund-${task}`,
    trial: 0,
    instruction: `Refund order ${task}. 请退款。`,
    reward: task % 2 === 0 ? 1 : 0,
    steps: Array.from({ length: steps }, (_, index) => ({
      step_id: index + 1,
      thought: `Thought ${index + 1}`,
      action: "get_order",
      action_input: { page: index + 1 },
      observation: `Page ${index + 1} says <b>delivered</b>`,
    })),
  };
}

export function jsonLines(records: object[]): string {
  return records.map((record) => `${JSON.stringify(record)}\n`).join("");
}

export async function importRun(stepmark: Stepmark, run: string, records: object[]): Promise<void> {
  const file = test.info().outputPath(`${run}.jsonl`);
  await writeFile(file, jsonLines(records));
  await stepmark.run(["import", file]);
}
