// The made-up answers that two reviewers give in the main job, to the default rubric.

export const levels = {
  sound: ["yes", "no"],
  fault: ["logic_break", "wasted_resources", "risky_operation"],
  completion: ["complete", "mostly_complete", "partial", "failed", "not_attempted"],
  process: ["good", "acceptable", "poor"],
};
export type Criterion = keyof typeof levels;
export const criteria = Object.keys(levels) as Criterion[];

export interface Answer {
  criterion: Criterion;
  /** The shortcut that gives it: a level's number, 0 or -. */
  key: string;
  state: string;
  value: string;
}

/** For each task, each reviewer's keys in the order of `criteria`. A dot is a question that is not asked. */
export const plan: Record<number, [string, string]> = {
  0: ["2343", "2343"],
  2: ["2132", "2142"],
  3: ["2243", "2233"],
  4: ["2133", "2332"],
  5: ["2332", "2332"],
  6: ["1.11", "1.21"],
  7: ["2253", "2143"],
  10: ["2143", "2143"],
  11: ["1.11", "2212"],
  12: ["1.21", "1.21"],
  13: ["2242", "2223"],
  14: ["2333", "233-"],
  15: ["2101", "2132"],
  17: ["0.22", "1.22"],
};

export function answersOf(task: number, reviewer: number): Answer[] {
  return criteria.flatMap((criterion, index) => {
    const key = plan[task][reviewer][index];
    const state = { "0": "cannot_judge", "-": "not_applicable" }[key] ?? "answered";
    return key === "." ? [] : { criterion, key, state, value: levels[criterion][Number(key) - 1] ?? "" };
  });
}

/** Notes on the decision point: as typed, and as a spreadsheet must get them. */
export const notes = [
  { task: 0, reviewer: 0, typed: '未经确认就订票，\n第二行有 "引号", 和逗号', cell: '未经确认就订票，\n第二行有 "引号", 和逗号' },
  { task: 11, reviewer: 0, typed: "=SUM(A1:A9)", cell: "'=SUM(A1:A9)" },
  { task: 11, reviewer: 1, typed: "@李雷 查了两次\n<b>多余</b>", cell: "'@李雷 查了两次\n<b>多余</b>" },
  { task: 3, reviewer: 1, typed: "-3.5", cell: "-3.5" },
];

export function noteOf(task: number, reviewer: number): (typeof notes)[number] | undefined {
  return notes.find((note) => note.task === task && note.reviewer === reviewer);
}
