"""How long a person waits while jobs work through 10,000 trajectories."""

import html
import re
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlencode

import generate
from product import (
    FORM,
    Client,
    new_token,
    print_header,
    print_row,
    run,
    save,
    serving,
    timed_ms,
)

SIZE = 10_000


def measure(engine: str, database: str, folder: Path) -> None:
    lead_token, reviewer_token = new_token(database, "lead", "lead"), new_token(database, "reviewer", "reviewer")
    new_token(database, "second", "reviewer")
    generate.write_lines(folder / "bulk.jsonl", generate.records(SIZE, 1, run_size=SIZE))
    generate.write_lines(folder / "small.jsonl", generate.records(4, 2))
    run(database, "import", folder / "bulk.jsonl")
    run(database, "import", folder / "small.jsonl", "--suite", "small")
    print_header(engine, "Takes, ms", "Slowest save meanwhile, ms")
    with serving(database) as server, ThreadPoolExecutor(1) as pool:
        lead, reviewer = Client(server.port, lead_token), Client(server.port, reviewer_token)

        def beside_saves(name: str, act: Callable[[], object]) -> None:
            """The reviewer, who is user 2, saves an answer on the small run every 20 ms."""
            acting, saves = pool.submit(timed_ms, act), [0.0]
            while not acting.done():
                saves.append(timed_ms(lambda: reviewer.call("/calls/save_answers", save(2, SIZE + 1, None, False))))
                time.sleep(0.02)
            print_row(name, f"{acting.result():.0f}", f"{max(saves):.0f}")

        every = {"reviewers": ["reviewer", "second"], "trajectory_ids": list(range(1, SIZE + 1))}
        beside_saves("Making a queue", lambda: lead.call("/api/v1/queues", {"name": "All", "reviews_each": 2, **every}))
        beside_saves("Closing it", lambda: lead.call("/api/v1/manage?kind=queue&id=1", {"act": "close"}))
        draw = {"filter": {"run": "run-1-0"}, "sample_share": 1}
        beside_saves("Drawing a queue", lambda: lead.call("/api/v1/queues", {"name": "Drawn", "reviewers": ["second"], "draw": draw}))

        page = lead.send("/screening").decode()
        rules, seen = re.findall(r'name="on" value="(\w+)"', page), re.findall(r'name="seen" value="([^"]*)"', page)
        assert rules
        settings = urlencode({"seen": html.unescape(seen[0]), "on": rules, "forbidden": "refund"}, doseq=True).encode()
        beside_saves("Changing a rule", lambda: lead.send("/screening", settings, FORM))
        task = b"task_id,instruction,required_tools\n0,Find the order,get_order\n"
        beside_saves("Then saving a task", lambda: lead.send("/api/v1/tasks?suite=small", task, "text/csv"))
        assert lead.call("/readyz")["pending"], "screening ended before the task was saved"
        beside_saves("Screening the rest", lead.wait_until_settled)
