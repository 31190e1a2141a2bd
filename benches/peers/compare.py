#!/usr/bin/env python3
"""Time scant beside Burn and PyTorch, and print the table in Markdown. `make compare` builds and runs it all.

The sides take turns on each case. A cell is the median of warm runs in milliseconds, with the range of their middle
half; a ratio is the peer's time over scant's, so scant wins above 1.
"""

import argparse
import tempfile
from pathlib import Path

import torch

from cases import CASES, FOR_GPUS
from sides import Burn, Scant, Time, pytorch, reference


def cell(time: Time | None) -> str:
    return f"{float(f'{time.ms:.3g}'):g} ({time.spread:.0%})" if time else ""


def compare(scant: Scant, burn_binary: Path | None, only: str) -> None:
    adapter, cuda = scant.call("devices")[0], torch.cuda.is_available()
    burn = Burn(burn_binary.resolve(), scant.scratch, adapter["software"]) if burn_binary else None
    if burn and burn.adapter != adapter["name"]:
        raise SystemExit(f"Burn runs on {burn.adapter}, but scant on {adapter['name']}")
    print(f"scant{' and Burn' if burn else ''} on {adapter['name']}, {adapter['driver']}")
    print(f"PyTorch {torch.__version__} on {torch.cuda.get_device_name() if cuda else 'the CPU'}\n")
    print("| Case | scant | Burn | Ratio | PyTorch | Ratio |\n|---|---|---|---|---|---|")
    notes = []
    for name, make in CASES.items():
        if only not in name or (name == FOR_GPUS and adapter["software"] and only != name):
            continue
        torch.manual_seed(0)
        case = make()
        expected, ours = reference(case), scant.time(name, case)
        peers = [burn.time(case, expected) if burn else None, pytorch(case, expected, "f32")]
        cells = [text for peer in peers for text in (cell(peer), f"{peer.ms / ours.ms:.2g}" if peer else "")]
        print(f"| `{name}` | {' | '.join([cell(ours), *cells])} |", flush=True)
        notes.append(ours.note)
        if name == FOR_GPUS:
            notes += [f"{name} in PyTorch, {kind}: {cell(pytorch(case, expected, kind))}" for kind in ("tf32", "mixed")]
            if adapter["f16_fragment"]:
                notes.append(f"{name} in scant, f16: {cell(scant.time(name, case, 'f16'))}")
    print("", *filter(None, notes), sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="scant's")
    parser.add_argument("--burn", type=Path, help="the program built from burn/; without it, Burn is left out")
    parser.add_argument("--only", default="", help="only the cases whose name contains this")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        compare(Scant(args.binary.resolve(), Path(scratch)), args.burn, args.only)


if __name__ == "__main__":
    main()
