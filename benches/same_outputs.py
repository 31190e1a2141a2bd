#!/usr/bin/env python3
"""Check that two scant binaries give the same results, for every command, kind of data and method.

    benches/same_outputs.py OLD_BINARY NEW_BINARY [--device cpu] [--only WORD] [--pretrained]

Run it after a change that should alter no result. Both binaries run the same small jobs, each in a folder of its own.
Their output and every file that they write must agree to the last digit. Timings, notes, warnings and the head of an
HTML page are not compared. `bench` and `profile` give nothing but timings, so they only have to succeed.
"""

import argparse
import csv
import gzip
import json
import os
import random
import re
import shutil
import struct
import subprocess
import sys
import tempfile
import time
import urllib.request
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ASSETS = Path(__file__).resolve().parent.parent / "assets"
TOKEN = "same-outputs-token"
# Keys of JSON whose values depend on the clock, the binary or its wording.
UNSTABLE_KEY = re.compile(r"seconds|^version$|^warnings$|_ms$")
ONLY_TIMINGS = ("bench", "profile")

TABLE_METHODS = ["auto", "gp", "forest", "linear"]
NUMBER_NETWORKS = ["nn", "nn-gp", "dkl", "ssdkl"]
TEXT_NETWORKS = ["supervised", "cpc", "ccpc"]
IMAGE_NETWORKS = [*TEXT_NETWORKS, "mean-teacher", "fixmatch", "cpc+fixmatch", "bsvm"]


@dataclass
class Kind:
    """A data set, the flags that give its labels, and the methods that suit it."""

    name: str
    data: str
    flags: str
    methods: Sequence[str]
    test_labels: str = ""


KINDS = [
    Kind("table-numbers", "table.csv", "--target progression --ignore stage", TABLE_METHODS + NUMBER_NETWORKS),
    Kind("table-classes", "table.csv", "--target stage --ignore progression", TABLE_METHODS),
    Kind("two-targets", "table.csv", "--target progression,stage", ["auto"]),
    Kind("groups-and-time", "visits.csv", "--target level --group patient --order day", ["auto"]),
    Kind("image-classes", "digits.idx", "--labels digits.labels", ["auto", "gp", *IMAGE_NETWORKS], "digits.labels"),
    Kind("image-numbers", "digits.idx", "--labels ink.csv", ["auto", "gp", *NUMBER_NETWORKS], "ink.csv"),
    Kind("image-folder", "pictures", "", ["auto"]),
    Kind("text-classes", "reviews.csv", "--text text --target mood", ["auto", "gp", *TEXT_NETWORKS]),
    Kind("text-numbers", "reviews.csv", "--text text --target stars", ["auto", "gp", *NUMBER_NETWORKS]),
]


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header, *rows])


def write_tables(folder: Path, rng: random.Random) -> None:
    header, *rows = csv.reader((ASSETS / "diabetes.csv").read_text().splitlines())
    staged = [[*row, ["mild", "moderate", "severe"][min(int(row[-1]) // 110, 2)]] for row in rows[:150]]
    for row in rng.sample(staged, 10):
        row[2] = ""
    write_csv(folder / "table.csv", [*header, "stage"], staged)

    def visit(day: int) -> list[object]:
        dose = round(rng.uniform(0, 5), 2)
        level = round(dose + day % 15 / 5 + day / 50 + rng.gauss(0, 0.3), 2)
        date = time.strftime("%Y-%m-%d", time.gmtime(1.7e9 + day * 86400))
        return [f"p{day % 15}", date, dose, rng.choice(["pill", "drip"]), ">8" if level > 8 else level]

    write_csv(folder / "visits.csv", ["patient", "day", "dose", "form", "level"], map(visit, range(120)))


def grey_png(pixels: bytes, side: int) -> bytes:
    def chunk(content: bytes) -> bytes:
        return struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))

    lines = b"".join(b"\0" + pixels[start : start + side] for start in range(0, len(pixels), side))
    header = b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(b"IDAT" + zlib.compress(lines)) + chunk(b"IEND")


def write_images(folder: Path, count: int = 150) -> None:
    content = gzip.decompress((ASSETS / "digits-images.idx.gz").read_bytes())
    (side,) = struct.unpack(">I", content[8:12])
    images = [content[16 + i * side**2 :][: side**2] for i in range(count)]
    labels = (ASSETS / "digits-labels.idx").read_bytes()[8:][:count]
    (folder / "digits.idx").write_bytes(struct.pack(">IIII", 0x803, count, side, side) + b"".join(images))
    (folder / "digits.labels").write_bytes(struct.pack(">II", 0x801, count) + labels)
    write_csv(folder / "ink.csv", ["id", "label"], enumerate([sum(image) / 1000 for image in images], 1))
    for i, (image, label) in enumerate(zip(images, labels, strict=True)):
        path = folder / "pictures" / ["even", "odd"][label % 2] / f"{i}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(grey_png(image, side))


def write_texts(folder: Path, rng: random.Random) -> None:
    def review() -> list[object]:
        good = [rng.random() < 0.5 for _ in range(7)]
        words = [rng.choice(["fine", "great", "lovely"] if it else ["dull", "poor", "awful"]) for it in good]
        text = " ".join(f"The {rng.choice(['plot', 'cast &amp; crew', 'music'])} was {word}." for word in words)
        return [text, "glad" if sum(good) > 3 else "sad", round(sum(good) + rng.random(), 2)]

    write_csv(folder / "reviews.csv", ["text", "mood", "stars"], (review() for _ in range(120)))


def jobs(with_pretrained: bool) -> Iterator[tuple[str, list[str]]]:
    """Each job's name and its commands, which run in turn in one folder."""
    for kind in KINDS:
        data = f"{kind.data} {kind.flags}"
        train = f"train {data} --keep-labels 40 --steps 6 -o run"
        predict = f"predict run {kind.data} --cautions"
        test_labels = f"--labels {kind.test_labels}" if kind.test_labels else ""
        others = [f"check {data}", f"eval run {kind.data} {test_labels}", "report run"]
        if kind.name != "two-targets":
            others += ["audit run", f"embed run {kind.data} -o features.npy", f"suggest {data} --keep-labels 40 -n 5"]
        for method in kind.methods:
            yield f"{kind.name}/{method}", [f"{train} --method {method}", predict, *(others * (method == "auto"))]
        if with_pretrained and kind.name.endswith("-classes") and kind.data != "table.csv":
            yield f"{kind.name}/pretrained", [f"{train} --pretrained auto", predict]

    numbers = "table.csv --target progression --ignore stage --keep-labels 40"
    digits = "digits.idx --labels digits.labels --keep-labels 40"
    for name, flags in [("ssdkl", numbers), ("cpc", digits)]:
        published = f"train {flags} --method {name} --as-published --steps 6 -o run"
        yield f"as-published/{name}", [published, f"predict run {flags.split()[0]}"]
    margin = f"train {digits} --method supervised --head margin --steps 6 -o run"
    yield "warm-start", [margin, f"train {digits} --from run --steps 3 -o next", "predict next digits.idx --top 3"]
    sort = "predict run pictures --probabilities --abstain-below 0.8 --sort-into sorted -o predicted.csv"
    yield "sort", ["train pictures --keep-labels 40 -o run", sort]
    yield "resume", [f"interrupt train {digits} --method cpc --steps 40 --checkpoint-every 2 -o run", "resume run"]
    yield "optimise", [f"suggest {numbers} --maximize progression -n 4 -o round.csv"]
    yield "compare", [f"compare {numbers} --methods linear,gp --seeds 2 --plot curves.svg"]
    yield "serve", ["train reviews.csv --text text --target mood --keep-labels 40 -o run", "serve run"]
    yield "label", ["label reviews.csv --text text --classes glad,sad --no-open -o labels.csv"]
    yield "demo", ["demo --steps 6"]
    yield "engine", ["devices", "selftest bilinear", "bench bilinear", f"profile {numbers} --method nn"]
    yield "completions", ["completions bash"]


def stable(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: stable(item) for key, item in value.items() if not UNSTABLE_KEY.search(key)}
    return [stable(item) for item in value] if isinstance(value, list) else value


def comparable(content: bytes) -> Any:
    """The values of JSON or of JSON lines, the body of a page, or else the bytes themselves."""
    for parts in [[content], content.splitlines()]:
        try:
            return [stable(json.loads(part)) for part in parts]
        except ValueError:
            continue
    return content.partition(b"<body")[2] or content


def serve_texts(ask: Callable[..., Any]) -> Any:
    return [ask("predict", {"texts": ["The plot was dull.", "Unheard words."]}), ask("openapi.json")["paths"]]


def label_one(ask: Callable[..., Any]) -> Any:
    change = {"example": 3, "was": None, "label": "glad", "picked": "searched"}
    session = ask("api/summary")["session"]
    return ask(f"api/edit?session={session}", {"action": "label", "changes": [change]})["changed"]


def talk_to_server(command: list[str], start: Callable[[list[str]], "subprocess.Popen[bytes]"]) -> Any:
    with start([*command, "--port", "0", "--token", TOKEN]) as server:
        try:
            assert server.stdout
            address = re.search(rb"http://127\.0\.0\.1:\d+", server.stdout.readline())
            assert address, f"{command} printed no address"

            def ask(route: str, body: object = None) -> Any:
                headers = {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/json"}
                content = None if body is None else json.dumps(body).encode()
                request = urllib.request.Request(f"{address[0].decode()}/{route}", content, headers)
                with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=60) as reply:
                    return json.load(reply)

            return (serve_texts if command[0] == "serve" else label_one)(ask)
        finally:
            server.terminate()


def run_job(binary: Path, device: str, commands: list[str], inputs: Path, folder: Path) -> dict[str, Any]:
    """What each command printed, and what each new file holds."""
    shutil.copytree(inputs, folder)
    environment = {**os.environ, "SCANT_DEVICE": device}

    def start(command: list[str]) -> "subprocess.Popen[bytes]":
        pipe = subprocess.PIPE
        return subprocess.Popen(
            ["scant", *command], executable=binary, cwd=folder, env=environment, stdout=pipe, stderr=pipe
        )

    results: dict[str, Any] = {}
    for line in commands:
        command = line.split()
        if command[0] in ("serve", "label"):
            results[line] = talk_to_server(command, start)
        elif command[0] == "interrupt":
            with start(command[1:]) as training:
                while training.poll() is None and not (folder / "run/checkpoint.safetensors").exists():
                    time.sleep(0.005)
                training.kill()
        else:
            process = start(command if command[0] == "completions" else [*command, "--json"])
            output, errors = process.communicate()
            if process.returncode:
                sys.exit(f"{binary} {line} failed: {errors.decode()}")
            results[line] = command[0] in ONLY_TIMINGS or comparable(output)
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder)
        if path.is_file() and not (inputs / name).exists() and not path.name.startswith("."):
            results[str(name)] = comparable(path.read_bytes())
    shutil.rmtree(folder)
    return results


def first_difference(old: Any, new: Any) -> str:
    """The path to the first value that differs, and the two values there."""
    if isinstance(old, dict) and isinstance(new, dict):
        key = next(key for key in {**old, **new} if old.get(key, ...) != new.get(key, ...))
        return f"{key}: {first_difference(old.get(key, 'missing'), new.get(key, 'missing'))}"
    if isinstance(old, list | bytes) and isinstance(new, type(old)):
        index = next((i for i, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))
        if isinstance(old, list) and len(old) == len(new):
            return f"{index}: {first_difference(old[index], new[index])}"
        old, new = (it[max(index - 40, 0) : index + 40] for it in (old, new))
    return f"{old!r:.200} became {new!r:.200}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binaries", type=Path, nargs=2)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--only", default="", help="run the jobs whose names contain this")
    parser.add_argument("--pretrained", action="store_true", help="also download and use pretrained encoders")
    args = parser.parse_args()
    chosen = [job for job in jobs(args.pretrained) if args.only in job[0]]
    same = compared = 0
    with tempfile.TemporaryDirectory() as scratch:
        inputs = Path(scratch, "inputs")
        inputs.mkdir()
        write_tables(inputs, random.Random(0))
        write_images(inputs)
        write_texts(inputs, random.Random(1))
        for name, commands in chosen:
            # Both binaries use the same path, since a run records where its data lies.
            old, new = (
                run_job(it.resolve(), args.device, commands, inputs, Path(scratch, "job")) for it in args.binaries
            )
            differing = [key for key in {**old, **new} if old.get(key) != new.get(key)]
            print(f"{name}: {'differs' if differing else 'the same'}", flush=True)
            for key in differing:
                print(f"    {key}: {first_difference(old.get(key), new.get(key))}")
            same += not differing
            compared += len(old)
    print(f"{same} of {len(chosen)} jobs gave the same results, over {compared} outputs and files")
    sys.exit(not chosen or same < len(chosen))


if __name__ == "__main__":
    main()
