#!/usr/bin/env python3
"""Store small models of each kind, a finished run and an unfinished one, with their predictions.

    scripts/store_models.py target/release/scant tests/stored/FORMAT_VERSION

Run it once for each new format version. The tests open every such folder, so none is ever changed or removed.
"""

import gzip
import json
import random
import shutil
import struct
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TABLE = "table.csv --keep-labels 20"
IMAGES = "images.idx --labels labels.idx --keep-labels 30"
TEXTS = "texts.csv --text text --keep-labels 20"
RUNS = {
    "table-numbers": f"{TABLE} --target progression --folds 2",
    "table-deep-kernel": f"{TABLE} --target progression --method ssdkl --folds 1 --alpha 1",
    "table-marks": "marks.csv --target 2 --no-header --missing -99 --method nn --folds 1 --steps 30",
    "table-two-targets": f"{TABLE} --target progression,bmi --scale log --folds 2",
    "table-classes": f"{TABLE} --target sex",
    "images-dictionary": IMAGES,
    "images-small": f"{IMAGES} --method cpc --steps 30",
    "images-residual": f"{IMAGES} --method supervised --encoder resnet8 --steps 30",
    "images-pretrained": f"{IMAGES} --task regression --pretrained tiny.safetensors --image-size 16 --method gp",
    "images-transformer": f"{IMAGES} --pretrained tiny_dinov2",
    "texts-transformer": f"{TEXTS} --target mood --pretrained tiny_bert",
    "texts-terms": f"{TEXTS} --target mood",
    "texts-sentences": f"{TEXTS} --target stars --task regression --method nn --folds 1 --steps 30",
}
UNFINISHED = f"{TABLE} --target progression --method gp --steps 150 --checkpoint-every 20"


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


def store(binary: Path, stored: Path, scratch: Path) -> None:
    def command(line: str) -> list[str]:
        # The tests take the stored predictions for those of WGSL.
        return [str(binary), *line.split(), "--quiet", "--device", "0"]

    def expect(name: str, flags: str) -> None:
        data = flags.split()[0]
        rows = json.loads(subprocess.check_output(command(f"predict {name} {data} --json"), cwd=scratch))[:5]
        (stored / name / "expected.json").write_text(json.dumps({"data": data, "first_rows": rows}) + "\n")

    for folder in (stored, scratch):
        write_data(folder)
    shutil.copy(ROOT / "kernels-tests/golden/tiny_basic.safetensors", scratch / "tiny.safetensors")
    for encoder in ("tiny_dinov2", "tiny_bert"):
        shutil.copytree(ROOT / "kernels-tests/golden" / encoder, scratch / encoder)
    for name, flags in RUNS.items():
        subprocess.run(command(f"train {flags} -o {name}"), cwd=scratch, check=True)
        others = [] if name == "table-numbers" else ["*.json*"]
        shutil.copytree(scratch / name, stored / name, ignore=shutil.ignore_patterns(".lock", *others))
        expect(name, flags)

    checkpoint = scratch / "unfinished/checkpoint.safetensors"
    with subprocess.Popen(command(f"train {UNFINISHED} -o unfinished"), cwd=scratch) as training:
        while not (checkpoint.exists() and b"weights." in checkpoint.read_bytes()) and training.poll() is None:
            time.sleep(0.001)
        training.kill()
    (stored / "unfinished").mkdir()
    shutil.copy(checkpoint, stored / "unfinished")
    subprocess.run(command("resume unfinished"), cwd=scratch, check=True)
    expect("unfinished", UNFINISHED)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        raise SystemExit(__doc__)
    Path(sys.argv[2]).mkdir(parents=True)
    with tempfile.TemporaryDirectory() as temporary:
        store(Path(sys.argv[1]).resolve(), Path(sys.argv[2]), Path(temporary))
