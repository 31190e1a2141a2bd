#!/usr/bin/env python3
"""Measure `scant label` and `scant serve`, over the loopback address.

    benches/servers.py target/release/scant labeling --folder FLOWERS --pretrained auto
    benches/servers.py target/release/scant serving --folder FOLDER

For `labeling`, the folder holds train/ and test/, each with a folder for each class. For `serving` it holds
tables/concrete.csv and text/imdb-train.csv.gz. `benches/label_speed.js` times the page itself.
"""

import csv
import json
import os
import secrets
import shutil
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path
from statistics import mean, median, quantiles
from typing import Any

from runs import Bench, main

LABELS = 25
SEEDS = 5
CLIENTS = 64
LOAD_SECONDS = 60
TOKEN = secrets.token_hex()
HEADERS = {"Authorization": f"Bearer {TOKEN}"}


@contextmanager
def started(bench: Bench, *arguments: object) -> Iterator[tuple[int, int]]:
    """The port and the process id of a server, which must end with success."""
    command = [bench.binary, *map(str, arguments), "--port", "0", "--quiet"]
    with subprocess.Popen(command, cwd=bench.scratch, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield (
                int((process.stdout.readline() if process.stdout else "").rsplit(":", 1)[1].split("/")[0]),
                process.pid,
            )
        finally:
            process.terminate()
    assert process.returncode == 0


def ask(connection: HTTPConnection, path: str, body: object = None) -> Any:
    connection.request(
        "GET" if body is None else "POST", path, None if body is None else json.dumps(body).encode(), HEADERS
    )
    response = connection.getresponse()
    reply = json.loads(response.read())
    assert response.status == 200, reply
    return reply


def settled(connection: HTTPConnection) -> Any:
    """The page's summary, once nothing is being computed."""
    for _ in range(100_000):
        summary = ask(connection, "/api/summary")
        if not (summary["preparing"] or summary["is_fitting"] or summary["training"]["step"]):
            return summary
        time.sleep(0.02)
    raise TimeoutError


def labeling(bench: Bench) -> None:
    """Answers the page's examples with their true class, trains from the page, and scores that run on test/."""
    truths: dict[str, str] = {}
    (bench.scratch / "loose").mkdir()
    # Neither a file's folder nor its name tells its class.
    for file in sorted((bench.folder / "train").glob("*/*"), key=lambda file: file.name):
        name = f"{len(truths)}{file.suffix}"
        shutil.copy(file, bench.scratch / "loose" / name)
        truths[name] = file.parent.name
    scores = []
    for seed in range(SEEDS):
        flags = [
            "-o",
            f"{seed}.csv",
            "--run",
            f"run{seed}",
            "--seed",
            seed,
            "--no-open",
            "--token",
            TOKEN,
            *bench.flags,
        ]
        with started(bench, "label", "loose", *flags) as (port, _):
            page = HTTPConnection("127.0.0.1", port)
            settled(page)
            item = ask(page, "/api/next?tab=a", {})["next"]
            for _ in range(LABELS):
                ask(page, "/api/edit", {"action": "add_class", "name": truths[item["id"]]})
                change = {"example": item["example"], "was": None, "label": truths[item["id"]], "picked": "model"}
                item = ask(page, "/api/edit?tab=a", {"action": "label", "changes": [change]})["next"]
                settled(page)
            page.request("GET", "/guesses.csv", headers=HEADERS)
            guesses = [
                row for row in csv.DictReader(page.getresponse().read().decode().splitlines()) if not row["label"]
            ]
            ask(page, "/api/train", {})
            counts = [each["count"] for each in settled(page)["classes"]]
        output, _, _ = bench.call("eval", bench.scratch / f"run{seed}", bench.folder / "test", "--json")
        scores.append((json.loads(output)["accuracy"], mean(row["prediction"] == truths[row["id"]] for row in guesses)))
        print(
            f"seed {seed}: the run {scores[-1][0]:.3f}, the quick model {scores[-1][1]:.3f}, labels {counts}",
            flush=True,
        )
    run, quick = map(mean, zip(*scores, strict=True))
    print(f"mean: the run scores {run:.3f} on test/, and the quick model {quick:.3f} on the unlabeled examples")


def resident_mib(process: int) -> float:
    return int(Path(f"/proc/{process}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20


def measure_server(bench: Bench, name: str, key: str, examples: list[Any]) -> None:
    lines = [json.dumps(example if key == "rows" else {"text": example}) for example in examples]
    (bench.scratch / "new.jsonl").write_text("\n".join(lines))
    expected = json.loads(
        bench.call("predict", bench.scratch / "run", bench.scratch / "new.jsonl", "--cautions", "--json")[0]
    )
    with started(bench, "serve", "run") as (port, process):
        connection, times, equal, worst = HTTPConnection("127.0.0.1", port), [], 0, 0.0
        for example, wanted in zip(examples, expected, strict=True):
            start = time.perf_counter()
            served = ask(connection, "/predict", {key: [example]})["predictions"][0] | {"id": wanted["id"]}
            times.append(1000 * (time.perf_counter() - start))
            equal += served == wanted
            for field, value in wanted.items():
                is_number = isinstance(value, float)
                worst = max(
                    worst, abs(served[field] - value) / (abs(value) or 1) if is_number else served[field] != value
                )
        print(f"{name}: median {median(times):.2f} ms, 99th percentile {quantiles(times, n=100)[-1]:.2f} ms")
        print(f"  {equal} of {len(examples)} equal those of predict; the largest relative difference is {worst:.1g}")

        def client(end: float) -> int:
            own, count = HTTPConnection("127.0.0.1", port, timeout=30), 0
            while time.monotonic() < end:
                ask(own, "/predict", {key: [examples[count % len(examples)]]})
                count += 1
            return count

        with ThreadPoolExecutor(CLIENTS) as pool:
            counts, memory = pool.map(client, [time.monotonic() + LOAD_SECONDS] * CLIENTS), []
            for _ in range(6):
                time.sleep(LOAD_SECONDS / 6 - 0.1)
                memory.append(round(resident_mib(process)))
            print(f"  {CLIENTS} clients: {sum(counts) / LOAD_SECONDS:.0f} requests a second, no error, MiB {memory}")


def serving(bench: Bench) -> None:
    """One example at a time, and then many clients at once, for the default models of a table and of texts."""
    table = bench.folder / "tables/concrete.csv"
    bench.train([str(table)], "--target strength --keep-labels 100")
    rows = [{name: float(cell) for name, cell in row.items()} for row in csv.DictReader(table.read_text().splitlines())]
    measure_server(bench, "One row", "rows", rows[:1000])
    bench.train([str(bench.folder / "text/imdb-train.csv.gz")], "--text text --target label --keep-labels 250")
    moods = ["moving", "dull", "witty", "long", "superb"]
    texts = [f"A {moods[i % 5]} story and a {moods[i // 5 % 5]} cast; I saw it {i} times." for i in range(1000)]
    measure_server(bench, "One short text", "texts", texts)


if __name__ == "__main__":
    main(__doc__, [labeling, serving])
