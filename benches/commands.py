#!/usr/bin/env python3
"""Time whole commands on the native back end, with no Vulkan driver, and optionally beside the first adapter.

    benches/commands.py target/release/scant [OTHER_SCANT] --skillcraft skillcraft.csv --reviews imdb-train.csv.gz

OTHER_SCANT runs on that adapter. The two take turns, and each predicts with models that the first one trained.
"""

import argparse
import itertools
import os
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ROWS = 1_000_000
NO_DRIVER = {"VK_DRIVER_FILES": "absent.json", "VK_ICD_FILENAMES": "absent.json"}


@dataclass
class Side:
    binary: Path
    environment: dict[str, str]
    folder: Path

    def run(self, line: str) -> tuple[float, float]:
        """The command's seconds, and its peak memory in MiB."""
        command, start = [str(self.binary), *line.split(), "--quiet"], time.perf_counter()
        process = subprocess.Popen(
            command, cwd=self.folder, env=os.environ | self.environment, stdout=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
        if status != 0:
            raise SystemExit(f"scant {line} failed")
        return time.perf_counter() - start, usage.ru_maxrss / 1024


def write_long_table(table: Path, path: Path) -> None:
    """Repeats the rows of `table` until there are a million."""
    header, *rows = table.read_text().splitlines()
    with path.open("w") as file:
        file.writelines(f"{row}\n" for row in itertools.chain([header], itertools.islice(itertools.cycle(rows), ROWS)))


def compare(name: str, sides: list[Side], line: str, rounds: int) -> None:
    runs = [[side.run(line) for side in sides] for _ in range(rounds)]
    medians = [[statistics.median(figures) for figures in zip(*own, strict=True)] for own in zip(*runs, strict=True)]
    cells = [name] + [f"{seconds:.3g} s | {memory:.0f} MiB" for seconds, memory in medians]
    cells += [f"{seconds / medians[0][0]:.1f}" for seconds, _ in medians[1:]]
    print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("other", type=Path, nargs="?")
    for name in ("--skillcraft", "--reviews"):
        parser.add_argument(name, type=Path, required=True)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        native = Side(args.binary.resolve(), NO_DRIVER, folder)
        sides = [native] + ([Side(args.other.resolve(), {"SCANT_DEVICE": "0"}, folder)] if args.other else [])
        (folder / "table.csv").symlink_to(args.skillcraft.resolve())
        (folder / "reviews").symlink_to(args.reviews.resolve())
        (folder / "one.csv").write_text("text\nA moving story and a fine cast.\n")
        write_long_table(args.skillcraft, folder / "long.csv")
        train = "train table.csv --target LeagueIndex --ignore GameID --keep-labels 100"
        native.run(f"{train} -o table")
        native.run("train reviews --text text --target label --keep-labels 250 -o texts")

        print("| Command | Native | Memory |" + (" Adapter | Memory | Ratio |" if args.other else ""))
        compare("`train`, on SkillCraft with 100 labels", sides, f"{train} -o run --overwrite", 3)
        compare("`predict`, one text from a cold start", sides, "predict texts one.csv", 31)
        compare("`demo`", sides, "demo", 1)
        compare("`predict`, a million rows", sides, "predict table long.csv -o out.csv", 1)


if __name__ == "__main__":
    main()
