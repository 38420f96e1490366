"""Seeded step logs with tasks, trials and rewards, and labels for them. All of it is generated."""

import itertools
import json
import random
from collections.abc import Iterator
from pathlib import Path

SPANS = 50
TRIALS = 4
RUN_SIZE = 2000
RARE_WORD = "zeppelin"
SYLLABLES = [first + second for first in "bdfgklmnprstv" for second in "aeiou"]
WORDS = ["".join(parts) for parts in itertools.islice(itertools.product(SYLLABLES, repeat=3), 0, 250_000, 50)]
COMMON_WORD = WORDS[0]
TOOLS = ["search_orders", "get_order", "get_user", "update_address", "send_email", "refund"]


def records(count: int, seed: int, words: int = 40, run_size: int = RUN_SIZE) -> Iterator[str]:
    """Each has 50 spans: a user's message, 12 steps of four spans, and a reply. `words` is the length of a result."""
    chance = random.Random(seed)
    prose = chance.choices(WORDS, [1 / rank for rank in range(1, len(WORDS) + 1)], k=500_000)

    def text(length: int) -> str:
        start = chance.randrange(len(prose) - length)
        return " ".join(prose[start : start + length])

    def step(number: int) -> dict[str, object]:
        result = "Error: not found" if chance.random() < 0.03 else text(words)
        return {"step_id": number, "thought": text(15), "action": chance.choice(TOOLS), "action_input": {"query": text(3)}, "observation": result}

    for number in range(count):
        opening = text(20) + (f" {RARE_WORD}" if number == 7 else "")
        steps = [{"step_id": 1, "role": "user", "content": opening}, *map(step, range(2, 14)), {"step_id": 14, "content": text(20)}]
        task, trial = divmod(number % run_size, TRIALS)
        reward = int(chance.random() < 0.2 + task % 7 / 10)
        yield json.dumps({"run": f"run-{seed}-{number // run_size}", "task_id": task, "trial": trial, "reward": reward, "steps": steps})


def write_lines(path: Path, lines: Iterator[str]) -> None:
    with path.open("w") as file:
        file.writelines(f"{line}\n" for line in lines)


def write_array(path: Path, lines: Iterator[str]) -> None:
    with path.open("w") as file:
        file.writelines(("," if number else "[") + line for number, line in enumerate(lines))
        file.write("]")


def peoples_labels(trajectories: int) -> Iterator[str]:
    """Five labels for each trajectory, under made-up names."""
    chance = random.Random(1)
    yield "trajectory,grader,grader_kind,criterion,value"
    for trajectory in range(1, trajectories + 1):
        answers = {
            "completion": chance.choice(["complete", "partial", "failed"]),
            "process": chance.choice(["good", "poor"]),
            "blame": "agent",
            "cause": chance.choice(["planning", "context", "stopping"]),
            "shortfall": chance.choice(["ability", "strategy"]),
        }
        for criterion, value in answers.items():
            yield f"{trajectory},generated-{trajectory % 10},person,{criterion},{value}"


def ratings(items: int, raters: int) -> Iterator[str]:
    """From 1 to 5. Each rater is within one of the item's own level."""
    chance = random.Random(1)
    yield "item,rater,value"
    for item in range(items):
        level = chance.randint(2, 4)
        for rater in range(raters):
            yield f"{item},generated-{rater},{level + chance.randint(-1, 1)}"
