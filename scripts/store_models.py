#!/usr/bin/env python3
"""Store small models of each kind, finished and unfinished runs, and a label file, with their predictions.

    scripts/store_models.py target/release/scant tests/stored/FORMAT_VERSION [NAME ...]

Run it once for each new format version. The tests open every such folder, so nothing in one is ever changed or removed.
With names, it adds only those samples to a folder, which the release that wrote that format must then be given.
"""

import gzip
import json
import math
import random
import shutil
import struct
import subprocess
import sys
import tempfile
import time
import urllib.request
import wave
from datetime import date, timedelta
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TABLE = "table.csv --keep-labels 20"
IMAGES = "images.idx --labels labels.idx --keep-labels 30"
TEXTS = "texts.csv --text text --keep-labels 20"
# A counter, a date and a mark for "no label", each of which a later default reads otherwise.
HABITS = "habits.csv --target tree"
RUNS = {
    "table-numbers": f"{TABLE} --target progression --folds 2",
    "table-deep-kernel": f"{TABLE} --target progression --method ssdkl --folds 1 --alpha 1",
    "table-marks": "marks.csv --target 2 --no-header --missing -99 --method nn --folds 1 --steps 30",
    "table-two-targets": f"{TABLE} --target progression,bmi --scale log --folds 2",
    "table-classes": f"{TABLE} --target sex",
    "images-dictionary": IMAGES,
    "images-small": f"{IMAGES} --method cpc --encoder small --steps 30",
    "images-quick": f"{IMAGES} --method cpc --steps 30",
    "images-residual": f"{IMAGES} --method supervised --encoder resnet8 --steps 30",
    "images-pretrained": f"{IMAGES} --task regression --pretrained tiny.safetensors --image-size 16 --method gp",
    "images-transformer": f"{IMAGES} --pretrained tiny_dinov2",
    "texts-transformer": f"{TEXTS} --target mood --pretrained tiny_bert",
    "texts-int8": f"{TEXTS} --target mood --pretrained tiny_bert --precision int8",
    "texts-terms": f"{TEXTS} --target mood",
    "texts-sentences": f"{TEXTS} --target stars --task regression --method nn --folds 1 --steps 30",
    "table-habits": f"{HABITS} --method gp",
    "table-spectra": "spectra.csv --target depth --keep-labels 12 --folds 2",
    "series-views": "series.csv --series trial --target pace --keep-labels 8",
    "sounds-views": "sounds --keep-labels 8",
    "sounds-network": "sounds --keep-labels 8 --method cpc --steps 30",
    "sounds-whisper": "sounds --keep-labels 8 --pretrained tiny_whisper --method gp --folds 2",
    "table-days": "days.csv --target level --method linear",
    "texts-tags": "tickets.csv --text body --target topics --task tags",
    "table-texts": "tickets.csv --target hours --ignore topics --folds 2",
    "texts-names": "texts.csv --text text --classes good,bad --pretrained tiny_bert",
}
# These keep their whole folder, and the others only their model.
WHOLE_RUNS = ("table-numbers", "table-habits")
UNFINISHED = {
    "unfinished": f"{TABLE} --target progression --method gp --steps 150 --checkpoint-every 20",
    "unfinished-images": f"{IMAGES} --method cpc --grid 2 --steps 40 --checkpoint-every 20",
    "unfinished-texts": f"{TEXTS} --target mood --method supervised --steps 40 --checkpoint-every 20 --folds 3",
    "unfinished-habits": f"{HABITS} --method supervised --folds 2 --steps 60 --checkpoint-every 20",
}


def write_data(folder: Path) -> None:
    rows = (ROOT / "assets/diabetes.csv").read_text().splitlines(keepends=True)
    (folder / "table.csv").write_text("".join(rows[:41]))
    marked = (f"{row % 7}%,{-99 if row % 6 == 1 else row % 5},{row % 7 + row % 5}\n" for row in range(40))
    (folder / "marks.csv").write_text("".join(marked))
    pixels = gzip.decompress((ROOT / "assets/digits-images.idx.gz").read_bytes())[16:]
    labels = (ROOT / "assets/digits-labels.idx").read_bytes()[8:]
    (folder / "images.idx").write_bytes(struct.pack(">4I", 0x803, 40, 8, 8) + pixels[: 40 * 64])
    (folder / "labels.idx").write_bytes(struct.pack(">2I", 0x801, 40) + labels[:40])
    draws, lines = random.Random(0), ["text,stars,mood"]
    for row in range(40):
        words = draws.choices(["fine", "great"], k=row % 5) + draws.choices(["dull", "slow"], k=4 - row % 5)
        lines.append(f"It was {' and '.join(words)}. So {words[0]}!,{1 + row % 5},{'good' if row % 5 > 2 else 'bad'}")
    (folder / "texts.csv").write_text("\n".join(lines) + "\n")
    days = [date(2024, 1, 1) + timedelta(row) for row in range(40)]
    trees = ["NA" if row % 4 == 3 else ["oak", "elm"][row % 7 // 4] for row in range(40)]
    habits = (f"{1001 + row},{days[row]},{row % 7 + row % 3 / 4},{trees[row]}\n" for row in range(40))
    (folder / "habits.csv").write_text("sample,day,size,tree\n" + "".join(habits))
    levels = (f"{days[row]},{row % 5},{row % 5 + abs(row - 25) / 2}\n" for row in range(40))
    (folder / "days.csv").write_text("day,dose,level\n" + "".join(levels))
    lines = ["body,days,topics,hours"]
    for row in range(40):
        topics = [topic for bit, topic in enumerate(["card", "parcel", "login"]) if row >> bit & 1]
        body = f"About my {' and '.join(topics)} in case {row}"
        lines.append(f"{body},{row % 7},{'|'.join(topics) or '[]'},{row % 7 + 3 * len(topics)}")
    (folder / "tickets.csv").write_text("\n".join(lines) + "\n")


def write_signals(folder: Path) -> None:
    header = ",".join(str(900 + 2 * point) for point in range(32))
    bell = [math.exp(-((point / 4 - 4) ** 2)) for point in range(32)]
    spectra = (",".join(f"{row % 5 + (1 + row % 7) * it:.3f}" for it in bell) + f",{row % 7}\n" for row in range(20))
    (folder / "spectra.csv").write_text(f"{header},depth\n" + "".join(spectra))
    steps = [(trial, step, step / (1 + trial % 2 * 3) + trial) for trial in range(12) for step in range(20 + trial)]
    rows = (f"t{trial},{step},{math.sin(at):.2f},{math.cos(at):.2f},{'fs'[trial % 2]}\n" for trial, step, at in steps)
    (folder / "series.csv").write_text("trial,step,x,y,pace\n" + "".join(rows))
    for clip in range(12):
        path = folder / "sounds" / ["low", "high"][clip % 2] / f"{'abcdefghijkl'[clip]}.wav"
        path.parent.mkdir(parents=True, exist_ok=True)
        with wave.open(str(path), "wb") as file:
            file.setparams((1, 1, 4000, 0, "NONE", ""))
            pitch = 0.4 + clip % 2 + clip / 40
            file.writeframes(bytes(int(128 + 90 * math.sin(pitch * at) * math.sin(at / 200)) for at in range(600)))


class Store:
    """Runs the binary in a scratch folder, and copies what it writes."""

    def __init__(self, binary: Path, stored: Path, scratch: Path) -> None:
        self.binary, self.stored, self.scratch = binary, stored, scratch
        for folder in (stored, scratch):
            write_data(folder)
            write_signals(folder)
        shutil.copy(ROOT / "kernels-tests/golden/tiny_basic.safetensors", scratch / "tiny.safetensors")
        for encoder in ("tiny_dinov2", "tiny_bert", "tiny_whisper"):
            shutil.copytree(ROOT / "kernels-tests/golden" / encoder, scratch / encoder)

    def command(self, line: str) -> list[str]:
        # The tests take the stored predictions for those of WGSL.
        return [str(self.binary), *line.split(), "--quiet", "--device", "0"]

    def expect(self, name: str, flags: str) -> None:
        data = flags.split()[0]
        rows = json.loads(subprocess.check_output(self.command(f"predict {name} {data} --json"), cwd=self.scratch))
        (self.stored / name / "expected.json").write_text(json.dumps({"data": data, "first_rows": rows[:5]}) + "\n")

    def finished(self, name: str) -> None:
        subprocess.run(self.command(f"train {RUNS[name]} -o {name}"), cwd=self.scratch, check=True)
        others = [] if name in WHOLE_RUNS else ["*.json*"]
        shutil.copytree(self.scratch / name, self.stored / name, ignore=shutil.ignore_patterns(".lock", *others))
        self.expect(name, RUNS[name])

    def unfinished(self, name: str) -> None:
        checkpoint = self.scratch / name / "checkpoint.safetensors"
        with subprocess.Popen(self.command(f"train {UNFINISHED[name]} -o {name}"), cwd=self.scratch) as training:
            while not (checkpoint.exists() and b"weights." in checkpoint.read_bytes()) and training.poll() is None:
                time.sleep(0.001)
            training.kill()
        (self.stored / name).mkdir()
        shutil.copy(checkpoint, self.stored / name)
        subprocess.run(self.command(f"resume {name}"), cwd=self.scratch, check=True)
        self.expect(name, UNFINISHED[name])

    def labels(self, name: str) -> None:
        """The label file of the page, with its hidden companion, after twelve texts have been labeled."""
        (self.stored / name).mkdir()
        line = f"label texts.csv --text text --classes good,bad --no-open -o {self.stored / name / 'labels.csv'}"
        with subprocess.Popen(self.command(line), cwd=self.scratch, stdout=subprocess.PIPE, text=True) as server:
            assert server.stdout
            address, _, token = server.stdout.readline().strip().partition("/?")
            moods = ["good" if row % 5 > 2 else "bad" for row in range(12)]
            changes = [{"example": row, "label": mood, "picked": "random"} for row, mood in enumerate(moods)]
            edit = json.dumps({"action": "label", "changes": changes}).encode()
            try:
                urllib.request.urlopen(f"{address}/api/edit?{token}", edit, timeout=60).close()
            finally:
                server.terminate()


def main(binary: str, folder: str, *names: str) -> None:
    Path(folder).mkdir(parents=True, exist_ok=bool(names))
    with tempfile.TemporaryDirectory() as scratch:
        store = Store(Path(binary).resolve(), Path(folder).resolve(), Path(scratch))
        for name in names or [*RUNS, *UNFINISHED, "labeling"]:
            (store.finished if name in RUNS else store.unfinished if name in UNFINISHED else store.labels)(name)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        raise SystemExit(__doc__)
    main(*sys.argv[1:])
