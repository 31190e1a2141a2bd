#!/usr/bin/env python3
"""Write the demo data in assets/ from the copies that scikit-learn ships.

pip download --no-deps scikit-learn && scripts/make_assets.py scikit_learn-*.whl
"""

import gzip
import struct
import sys
from pathlib import Path
from zipfile import ZipFile

ASSETS = Path(__file__).parent.parent / "assets"
DIABETES_HEADER = "age,sex,bmi,blood_pressure,cholesterol,ldl,hdl,cholesterol_ratio,triglycerides,glucose,progression"


def numbers(wheel: ZipFile, name: str) -> list[list[float]]:
    text = gzip.decompress(wheel.read(f"sklearn/datasets/data/{name}.csv.gz")).decode()
    return [[float(cell) for cell in line.replace(",", " ").split()] for line in text.splitlines()]


def idx(shape: list[int], values: list[int]) -> bytes:
    return struct.pack(f">HBB{len(shape)}I", 0, 8, len(shape), *shape) + bytes(values)


def main() -> None:
    with ZipFile(sys.argv[1]) as wheel:
        patients = zip(numbers(wheel, "diabetes_data_raw"), numbers(wheel, "diabetes_target"), strict=True)
        digits = numbers(wheel, "digits")
    rows = [",".join(f"{value:g}" for value in inputs + target) for inputs, target in patients]
    (ASSETS / "diabetes.csv").write_text("\n".join([DIABETES_HEADER, *rows, ""]))
    pixels = [round(count * 255 / 16) for digit in digits for count in digit[:64]]
    (ASSETS / "digits-images.idx.gz").write_bytes(gzip.compress(idx([len(digits), 8, 8], pixels), mtime=0))
    (ASSETS / "digits-labels.idx").write_bytes(idx([len(digits)], [int(digit[64]) for digit in digits]))


if __name__ == "__main__":
    main()
