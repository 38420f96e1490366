"""How long 1,000 calls to a one-second endpoint take, 16 at once, and how long a person waits meanwhile."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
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
    timed_ms,
)

CALLS, AT_ONCE, PATIENCE_S = 1000, 16, 300


class SlowEndpoint(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    calls: int = 0

    def do_POST(self) -> None:
        length = len(self.rfile.read(int(self.headers["Content-Length"])))
        SlowEndpoint.calls += 1
        time.sleep(1)
        answer = json.dumps({"explanation": "Generated.", "quotes": [], "answer": "failed", "confidence": "sure"})
        usage = {"prompt_tokens": length // 4, "completion_tokens": 30}
        body = json.dumps({"choices": [{"message": {"content": answer}, "finish_reason": "stop"}], "usage": usage}).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        pass


class EndpointServer(ThreadingHTTPServer):
    request_queue_size = 4 * AT_ONCE


def measure(engine: str, database: str, folder: Path) -> None:
    lead_token, reviewer_token = new_token(database, "lead", "lead"), new_token(database, "reviewer", "reviewer")
    generate.write_lines(folder / "judged.jsonl", generate.records(CALLS, 1, run_size=CALLS))
    run(database, "import", folder / "judged.jsonl")
    SlowEndpoint.calls = 0
    with EndpointServer(("127.0.0.1", 0), SlowEndpoint) as endpoint:
        threading.Thread(target=endpoint.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{endpoint.server_port}/v1"
        run(database, "model", "add", "slow", "--protocol", "openai", "--url", url, "--model", "slow", "--concurrency", AT_ONCE)
        with serving(database) as server:
            lead, reviewer = Client(server.port, lead_token), Client(server.port, reviewer_token)
            lead.send("/judges", urlencode({"name": "Bench", "endpoint": 1, "rubric_version": 1}).encode(), FORM)
            started, saves = time.perf_counter(), []
            lead.send("/judges/jobs", urlencode({"judge": 1, "token_cap": 10**9}).encode(), FORM)
            # The page of jobs lists it for as long as it is not done.
            while b"/judges/jobs/1" in lead.send("/jobs") and time.perf_counter() - started < PATIENCE_S:
                for _ in range(10):
                    saves.append(timed_ms(lambda: reviewer.call("/calls/save_answers", save(2, 1, None, False))))
                    time.sleep(0.02)
            seconds = time.perf_counter() - started
            judged = lead.call("/api/v1/report?run=run-1-0")["judges"][0]["failed"]
        endpoint.shutdown()
    print_header(engine, "Calls", "Judged", "Takes, s", "Saves", "95th percentile, ms", "Slowest, ms")
    print_row("", SlowEndpoint.calls, judged, f"{seconds:.1f}", len(saves), f"{p95(saves):.0f}", f"{max(saves):.0f}")
