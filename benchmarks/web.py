"""Time `symmle serve` on loopback: one client, then 30 at once beside a request that is stuck.

Usage: python benchmarks/web.py

Every request has data of its own, and its answer is compared with the textbook formula.
"""

import json
import math
import os
import random
import re
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from statistics import fmean, median, pvariance, quantiles

CLIENTS, EACH, ALONE, LIMIT = 30, 4, 60, 5
MODELS = [
    ({"model": "Poisson(t)"}, lambda x: {"t": fmean(x)}),
    ({"model": "Exponential(rate=t)"}, lambda x: {"t": 1 / fmean(x)}),
    ({"model": "Binomial(20, t)"}, lambda x: {"t": fmean(x) / 20}),
    ({"model": "Uniform(0, t)"}, lambda x: {"t": max(x)}),
    ({"model": "Normal(mean=m, variance=v)"}, lambda x: {"m": fmean(x), "v": pvariance(x)}),
    (
        {"kind": "pdf", "formula": "x/t^2 e^(-x/t)", "support": "x > 0", "parameters": "t > 0"},
        lambda x: {"t": fmean(x) / 2},
    ),
]
# Six parameters, with an integral that has no closed form in every evaluation.
STUCK = {
    "kind": "pdf",
    "formula": "c exp(-(a x + b x^2 + d x^3 + g x^4 + h x^5 + k x^6))",
    "support": "0 < x < 1",
    "parameters": "\n".join(f"{name} real" for name in "abdghk"),
    "normalize": "c",
    "data": " ".join(str((37 * k % 997 + 1) / 1000) for k in range(500)),
}


def post(port: int, route: str, body: dict) -> tuple[float, dict]:
    start, connection = time.perf_counter(), HTTPConnection("127.0.0.1", port, timeout=120)
    connection.request("POST", route, json.dumps(body), {"Content-Type": "application/json"})
    answer = json.load(connection.getresponse())
    connection.close()
    return time.perf_counter() - start, answer


def typical(port: int, seed: int, route: str = "/derive", **options: object) -> tuple[float, bool]:
    """The seconds that one request takes, and whether its answer is right."""
    form, formula = MODELS[seed % len(MODELS)]
    data = random.Random(seed).sample(range(1, 20), 10)
    body = {"form": form | {"data": " ".join(map(str, data))}, **options}
    seconds, answer = post(port, route, body)
    if route == "/read":
        return seconds, answer.get("fault", True) is None
    if "cause" in answer:
        print(f"request {seed}: {answer['cause']}")
    found = answer.get("values", {})
    return seconds, all(math.isclose(found.get(k, math.nan), v) for k, v in formula(data).items())


def report(name: str, results: list[tuple[float, bool]]) -> bool:
    times = [1000 * seconds for seconds, _ in results]
    right = sum(correct for _, correct in results)
    spread = f"median {median(times):.0f} ms, 90% within {quantiles(times, n=10)[-1]:.0f} ms"
    print(f"{name}: {right} of {len(results)} right; {spread}")
    return right == len(results)


def crowd(port: int) -> bool:
    done, causes = threading.Event(), []

    def stall() -> None:
        while not done.is_set():
            seconds, answer = post(port, "/derive", {"form": STUCK})
            causes.append(f"{answer.get('cause', 'answered')} (after {seconds:.1f} s)")

    with ThreadPoolExecutor(CLIENTS + 1) as threads:
        stalling = threads.submit(stall)
        time.sleep(0.5)
        start, seeds = time.perf_counter(), range(1000, 1000 + CLIENTS * EACH)
        try:
            results = list(threads.map(lambda seed: typical(port, seed), seeds))
        finally:
            done.set()
        rate = len(results) / (time.perf_counter() - start)
        stalling.result()
    right = report(f"{CLIENTS} clients, {rate:.0f} derivations a second", results)
    print(f"meanwhile: {causes[0]}")
    return right and "time limit" in causes[0]


def main() -> bool:
    command = [sys.executable, "-m", "symmle", "serve", "--port", "0", "--time-limit", str(LIMIT)]
    print(f"{os.cpu_count()} cores")
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            port = int(re.search(r":(\d+)/", server.stdout.readline())[1])
            typical(port, 0)
            print(f"first answer {time.perf_counter() - start:.1f} s after the start")
            plot = {"extras": ["plot"]}
            passed = [
                report("reading the form", [typical(port, k, "/read") for k in range(ALONE)]),
                report("derivation", [typical(port, 100 + k) for k in range(ALONE)]),
                report("with its plot", [typical(port, 200 + k, **plot) for k in range(12)]),
                crowd(port),
            ]
        finally:
            server.terminate()
    return all(passed)


if __name__ == "__main__":
    sys.exit(not main())
