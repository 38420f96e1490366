"""What hiding costs: the same pages for someone in no queue, in queues that hide the outcome or names, and in one with gold."""

from pathlib import Path
from urllib.parse import urlencode

import generate
from product import (
    FORM,
    Client,
    new_token,
    p95,
    print_header,
    print_row,
    run,
    save,
    serving,
    submit,
    timed_ms,
)

SIZE = 10_000
GOLD = 20
SAMPLES = 40


def make_gold(lead: Client) -> None:
    """The lead, who is user 1, reviews the first trajectories in a queue and gives a verdict on each."""
    trajectories = list(range(1, GOLD + 1))
    queue = lead.call("/api/v1/queues", {"name": "Gold", "reviewers": ["lead"], "trajectory_ids": trajectories})["id"]
    verdict = {"seen": "null", "worklist": queue, "rubric_version": 1, "criterion": "completion", "value": "failed", "why": "slip"}
    for trajectory in trajectories:
        lead.call("/calls/save_answers", save(1, trajectory, queue, False))
        submit(lead, 1, trajectory, queue)
        lead.send(f"/trajectories/{trajectory}/decisions", urlencode(verdict).encode(), FORM)


def measure(engine: str, database: str, folder: Path) -> None:
    lead_token = new_token(database, "lead", "lead")
    tokens = {name: new_token(database, name, "reviewer") for name in ("outsider", "hidden", "unnamed", "gold")}
    generate.write_lines(folder / "hiding.jsonl", generate.records(SIZE + SAMPLES, 1, run_size=SIZE + SAMPLES))
    run(database, "import", folder / "hiding.jsonl")
    print_header(engine, "The list, ms", "A trajectory, ms")
    with serving(database) as server:
        lead = Client(server.port, lead_token)
        make_gold(lead)
        items = list(range(GOLD + 1, SIZE + 1))
        lead.call("/api/v1/queues", {"name": "Hidden", "reviewers": ["hidden"], "trajectory_ids": items, "hides": {"outcome": True}})
        lead.call("/api/v1/queues", {"name": "Unnamed", "reviewers": ["unnamed"], "trajectory_ids": items, "hides": {"models": True}})
        lead.call("/api/v1/queues", {"name": "Mixed", "reviewers": ["gold"], "trajectory_ids": items, "gold_share": 0.1})
        # These are in no queue, so everyone can open them.
        others = range(SIZE + 1, SIZE + SAMPLES + 1)
        for name, token in tokens.items():
            client = Client(server.port, token)
            print_row(name, slow_end(client, ["/trajectories"] * SAMPLES), slow_end(client, [f"/trajectories/{each}" for each in others]))


def slow_end(client: Client, addresses: list[str]) -> str:
    def fetch(address: str) -> float:
        return timed_ms(lambda: client.send(address))

    return f"{p95([fetch(address) for address in addresses]):.0f}"
