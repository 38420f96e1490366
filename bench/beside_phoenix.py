"""Measures Phoenix and Stepmark on the same generated workload, one after the other, and prints each ratio."""

import importlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from product import Client, new_token, peak_mib, print_header, print_row, serving

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared" / "bench"
sys.path.append(str(SHARED))
phoenix: Any = importlib.import_module("phoenix_ingest")

Figures = dict[str, float]

# The key, its name, whether more is better, and the ratio to reach.
TARGETS = [
    ("spans_per_s", "Ingest until committed, spans/s", True, 50),
    ("settled_per_s", "Ingest until screened and indexed, spans/s", True, 20),
    ("peak_rss_mib", "Peak memory, MiB", False, 5),
    ("database_mb", "Database, MB", False, 1),
    ("restart_ms", "Restart until it serves a page, ms", False, 50),
    ("cold_ms", "A 50-span trace, cold, ms", False, 5),
    ("warm_ms", "A 50-span trace, warm, ms", False, 5),
    ("code_kb", "Script, wasm and CSS transferred, kB", False, 5),
]


def time_page(url: str, text: str, ready: str, token: str = "") -> Figures:
    command = ["node", "page-time.js", url, text, ready, token]
    figures: Figures = json.loads(subprocess.check_output(command, cwd=ROOT / "end2end"))
    return figures


def first_root(traces: Path) -> tuple[str, str]:
    """The first trace's id, and the opening of its root span's input."""
    with traces.open() as lines:
        span = json.loads(lines.readline())["resourceSpans"][0]["scopeSpans"][0]["spans"][0]
    text = next(each["value"]["stringValue"] for each in span["attributes"] if each["key"] == "input.value")
    return span["traceId"], " ".join(text.split()[:5])


def measure_phoenix(python: Path, traces: Path, folder: Path) -> Figures:
    found = phoenix.measure(python, traces, folder, 900)
    trace, text = first_root(traces)
    with phoenix.phoenix(python, folder) as server:
        query = {"query": "{ projects { edges { node { id recordCount } } } }"}
        edges = Client(server.port, "").call("/graphql", query)["data"]["projects"]["edges"]
        project = next(edge["node"]["id"] for edge in edges if edge["node"]["recordCount"])
        page = time_page(f"http://127.0.0.1:{server.port}/projects/{project}/traces/{trace}", text, "html")
    own = {"settled_per_s": found["spans_per_s"], "database_mb": found["database_bytes"] / 1e6, "restart_ms": found["restart_wall_s"] * 1000}
    return {**found, **page, **own}


def measure_stepmark(python: Path, traces: Path, folder: Path) -> Figures:
    bodies, spans = phoenix.encode_requests(python, traces)
    database = str(folder / "stepmark.db")
    token = new_token(database, "lead", "lead")
    with serving(database) as server:
        client, started = Client(server.port, token), time.perf_counter()
        for body in bodies:
            client.send("/v1/traces", body, "application/x-protobuf")
        committed = time.perf_counter() - started
        client.wait_until_settled()
        settled, memory = time.perf_counter() - started, peak_mib(server.pid)
        assert client.call("/api/v1/trajectories")["total"] == len(bodies)
    size = sum(path.stat().st_size for path in folder.glob("stepmark.db*"))
    restarts = []
    for _ in range(5):
        with serving(database) as server:
            restarts.append(server.startup_s * 1000)
    with serving(database) as server:
        page = time_page(f"http://127.0.0.1:{server.port}/trajectories/1", first_root(traces)[1], "html[data-ready]", token)
    rates = {"spans_per_s": spans / committed, "settled_per_s": spans / settled}
    return {**page, **rates, "peak_rss_mib": memory, "database_mb": size / 1e6, "restart_ms": statistics.median(restarts)}


def main() -> None:
    python = Path(sys.argv[1]).resolve() / "bin" / "python"
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f} before")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        traces = folder / "traces.jsonl"
        subprocess.check_call([sys.executable, SHARED / "make_traces.py", "--traces", "400", "--spans-per-trace", "50", "--out", traces])
        ours = measure_stepmark(python, traces, folder)
        print(json.dumps(ours), file=sys.stderr)
        theirs = measure_phoenix(python, traces, folder)
    print_header("", "Phoenix", "Stepmark", "Times better", "Target")
    for key, title, more_is_better, target in TARGETS:
        ratio = ours[key] / theirs[key] if more_is_better else theirs[key] / ours[key]
        print_row(title, f"{theirs[key]:,.0f}", f"{ours[key]:,.0f}", f"{ratio:.1f}", f"{target}, {'met' if ratio >= target else 'missed'}")


if __name__ == "__main__":
    main()
