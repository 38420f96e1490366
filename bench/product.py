"""Runs the binary, and talks to its server."""

import http.client
import json
import os
import random
import statistics
import subprocess
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

BINARY = os.environ["STEPMARK_BINARY"]
FORM = "application/x-www-form-urlencoded"


def peak_mib(pid: int) -> float:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next((int(line.split()[1]) for line in lines if line.startswith("VmHWM:")), 0) / 1024


@dataclass
class Ran:
    seconds: float
    peak_mib: float
    output: bytes


def run(database: str, *arguments: object) -> Ran:
    """Runs a command that must succeed. The kernel's own figure for its memory would include this process's."""
    with tempfile.TemporaryFile() as output:
        started, peak = time.perf_counter(), 0.0
        process = subprocess.Popen([BINARY, "--db", database, "--log", "warn", *map(str, arguments)], stdout=output)
        while process.poll() is None:
            peak = max(peak, peak_mib(process.pid))
            time.sleep(0.01)
        seconds = time.perf_counter() - started
        if process.returncode:
            raise SystemExit(f"stepmark {arguments} exited with {process.returncode}")
        output.seek(0)
        return Ran(seconds, peak, output.read())


def new_token(database: str, name: str, role: str) -> str:
    run(database, "user", "add", name, "--role", role)
    return run(database, "token", "create", "--user", name).output.decode().strip()


class Client:
    """One connection."""

    def __init__(self, port: int, token: str) -> None:
        self.connection = http.client.HTTPConnection("127.0.0.1", port, timeout=600)
        self.token = token

    def send(self, path: str, body: bytes | None = None, media_type: str = "application/json") -> bytes:
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": media_type}
        self.connection.request("GET" if body is None else "POST", path, body, headers)
        reply = self.connection.getresponse()
        content = reply.read()
        if reply.status not in (200, 303):
            raise RuntimeError(f"{path}: {reply.status} {content[:200]!r}")
        return content

    def call(self, path: str, body: object = None) -> Any:
        return json.loads(self.send(path, None if body is None else json.dumps(body).encode()))

    def wait_until_settled(self) -> None:
        while self.call("/readyz")["pending"]:
            time.sleep(0.02)


# Every save comes from one page, so none conflicts with another.
PAGE = {"page": "bench", "sequence": 0}


def save(reviewer: int, trajectory: int, queue: int | None, submit: bool) -> dict[str, object]:
    given = {"completion": random.choice(["complete", "failed"]), "process": "good"}
    answers = [{"question": {"span": "", "criterion": key}, "state": "answered", "value": value, "note": ""} for key, value in given.items()]
    review = {"trajectory": trajectory, "rubric_version": 1, "worklist": queue}
    return {"save": {"id": uuid.uuid4().hex, "reviewer": reviewer, "review": review, "answers": answers, "submit": submit, "sender": PAGE}}


def submit(client: Client, reviewer: int, trajectory: int, queue: int) -> None:
    """Ends a review whose other answers are saved, by answering the decision points that screening proposed."""
    grading = client.call("/calls/load_grading", {"key": {"trajectory": trajectory, "rubric_version": 1, "worklist": queue}})
    points = [{"question": {"span": span, "criterion": "sound"}, "state": "answered", "value": "yes", "note": ""} for span in grading["decision_points"]]
    final = {"id": uuid.uuid4().hex, "reviewer": reviewer, "review": grading["key"], "answers": points, "submit": True, "sender": PAGE}
    assert not client.call("/calls/save_answers", {"save": final})["missing"]


@dataclass
class Server:
    pid: int
    port: int
    startup_s: float


@contextmanager
def serving(database: str) -> Iterator[Server]:
    started = time.perf_counter()
    command = [BINARY, "--db", database, "--log", "warn", "--json", "serve", "--listen", "127.0.0.1:0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout
            port = int(json.loads(process.stdout.readline())["listen"].rsplit(":", 1)[1])
            Client(port, "").send("/sign-in")
            yield Server(process.pid, port, time.perf_counter() - started)
        finally:
            process.terminate()


def timed_ms(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return (time.perf_counter() - started) * 1000


def p95(values: list[float]) -> float:
    return statistics.quantiles(values, n=20, method="inclusive")[-1]


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*cells: str) -> None:
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))
