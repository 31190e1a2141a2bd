#!/usr/bin/env python3
"""Time scant beside Burn and PyTorch, and print the table in Markdown. `make compare` builds and runs it all.

The sides take turns on each case. A cell is the median of warm runs in milliseconds, with the range of their middle
half. A ratio is the peer's time over that of the scant column to its left, so scant wins above 1: the native back end
meets PyTorch on the same cores, and WGSL meets Burn on the same adapter and PyTorch on CUDA.
"""

import argparse
import os
import statistics
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import torch
from torch import Tensor

import minirocket
import onnx_texts
from cases import CASES, FOR_GPUS, Case
from encoding import ENCODINGS, time_both
from sides import Burn, Scant, Time, pytorch, reference


def cell(time: Time | None) -> str:
    return f"{float(f'{time.ms:.3g}'):g} ({time.spread:.0%})" if time else ""


def peer_cells(peer: Time | None, ours: Time | None) -> list[str]:
    return [cell(peer), f"{peer.ms / ours.ms:.2f}" if peer and ours else ""]


def chosen(names: Iterable[str], only: list[str]) -> list[str]:
    """Those that contain one of `only`, in its order."""
    return list(dict.fromkeys(name for part in only for name in names if part in name))


def cases(only: list[str], has_gpu: bool, notes: list[str]) -> Iterator[tuple[str, Case]]:
    for name in chosen(CASES, only):
        if name == FOR_GPUS and not has_gpu and name not in only:
            continue
        torch.manual_seed(0)
        try:
            case = CASES[name]()
        except ModuleNotFoundError as error:
            notes.append(f"{name} is left out, as {error.name} is not installed")
            continue
        yield name, case


def use_all_threads() -> None:
    """PyTorch would leave out a core's second thread, and scant takes every one that it is allowed."""
    torch.set_num_threads(len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)


def in_lower_precision(name: str, case: Case, expected: list[Tensor], cuda: bool, f16: Scant | None) -> Iterator[str]:
    for kind in ("tf32", "mixed") if cuda else ():
        yield f"{name} in PyTorch, {kind}: {cell(pytorch(case, expected, 'cuda', kind))}"
    if f16:
        yield f"{name} in scant, f16: {cell(f16.time(name, case, 'f16'))}"


def compare_adapter(binary: Path, scratch: Path, only: list[str]) -> None:
    """Only WGSL and PyTorch, for a machine whose time is short. The encoders are left out, as they need a network."""
    wgsl = Scant(binary, scratch, "0")
    adapter = wgsl.call("devices")[0]
    if adapter["backend"] == "native":
        raise SystemExit("scant finds no adapter")
    cuda = torch.cuda.is_available()
    place = f"CUDA, on {torch.cuda.get_device_name()}" if cuda else "the processor, as it finds no CUDA device"
    print(f"WGSL on {adapter['name']}, {adapter['driver']}{', a software driver' if adapter['software'] else ''}")
    print(f"PyTorch {torch.__version__} on {place}")
    print(f"\n| Case | WGSL | PyTorch on {'CUDA' if cuda else 'the processor'} | Ratio |\n{'|---' * 4}|", flush=True)
    notes: list[str] = []
    for name, case in cases(only, not adapter["software"], notes):
        expected, ours = reference(case), wgsl.time(name, case)
        cells = [cell(ours), *peer_cells(pytorch(case, expected, "cuda" if cuda else "cpu"), ours)]
        print(f"| `{name}` | {' | '.join(cells)} |", flush=True)
        notes.append(ours.note)
        if name == FOR_GPUS:
            notes += in_lower_precision(name, case, expected, cuda, wgsl if adapter["f16_fragment"] else None)
    print("", *filter(None, notes), sep="\n")


def compare(binary: Path, scratch: Path, burn_binary: Path | None, only: list[str], native_only: bool) -> None:
    native, wgsl = Scant(binary, scratch, "cpu"), Scant(binary, scratch, "0")
    *adapters, processor = native.call("devices")
    adapter = adapters[0] if adapters and not native_only else None
    cuda = adapter is not None and torch.cuda.is_available()
    burn = Burn(burn_binary.resolve(), scratch, adapter["software"]) if burn_binary and adapter else None
    if burn and adapter and burn.adapter != adapter["name"]:
        raise SystemExit(f"Burn runs on {burn.adapter}, but scant on {adapter['name']}")

    print(f"Native ({processor['driver']}) and PyTorch {torch.__version__} on {torch.get_num_threads()} threads")
    header = ["Case", "Native", "PyTorch", "Ratio"]
    if adapter:
        print(f"WGSL{' and Burn' if burn else ''} on {adapter['name']}, {adapter['driver']}")
        header += ["WGSL", *(["Burn", "Ratio"] if burn else []), *(["CUDA", "Ratio"] if cuda else [])]
    if cuda:
        print(f"CUDA is PyTorch on {torch.cuda.get_device_name()}")
    print(f"\n| {' | '.join(header)} |\n{'|---' * len(header)}|")

    notes: list[str] = []
    ratios = []
    for name, case in cases(only, bool(adapter and not adapter["software"]), notes):
        expected, ours = reference(case), native.time(name, case)
        peer = pytorch(case, expected, "cpu")
        cells = [cell(ours), *peer_cells(peer, ours)]
        ratios.append(peer.ms / ours.ms)
        notes.append(ours.note)
        if adapter:
            ours = wgsl.time(name, case)
            cells.append(cell(ours))
            cells += peer_cells(burn.time(case, expected), ours) if burn else []
            cells += peer_cells(pytorch(case, expected, "cuda"), ours) if cuda else []
            notes.append(ours.note)
        print(f"| `{name}` | {' | '.join(cells)} |", flush=True)
        if name == FOR_GPUS and adapter:
            notes += in_lower_precision(name, case, expected, cuda, wgsl if adapter["f16_fragment"] else None)
    for name in chosen(ENCODINGS, only):
        encoding = ENCODINGS[name]()
        ours, peer = time_both(encoding, native, "cpu")
        cells = [cell(ours), *peer_cells(peer, ours)]
        ratios.append(peer.ms / ours.ms)
        # Burn has no such model, and a software adapter would take many minutes.
        if cuda:
            ours, peer = time_both(encoding, wgsl, "cuda")
            cells += [cell(ours), *(["", ""] if burn else []), *peer_cells(peer, ours)]
        print(f"| `{name}` | {' | '.join(cells)} |", flush=True)
    for name in chosen(onnx_texts.ONNX_CASES, only):
        ours, peer = onnx_texts.time_both(name, native)
        print(f"| `{name}`, beside ONNX Runtime | {' | '.join([cell(ours), *peer_cells(peer, ours)])} |", flush=True)
        notes.append(ours.note)
    for name in chosen([minirocket.NAME], only):
        ours, peer = minirocket.time_both(native, torch.get_num_threads())
        print(f"| `{name}`, beside aeon | {' | '.join([cell(ours), *peer_cells(peer, ours)])} |", flush=True)
    if ratios:
        mean = statistics.geometric_mean(ratios)
        print(f"\nPyTorch's time over the native back end's: geometric mean {mean:.2f}, least {min(ratios):.2f}")
    print("", *filter(None, notes), sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="scant's")
    parser.add_argument("--burn", type=Path, help="the program built from burn/; without it, Burn is left out")
    parser.add_argument("--only", nargs="+", default=[""], help="only the cases whose name contains one of these")
    sides = parser.add_mutually_exclusive_group()
    sides.add_argument("--native-only", action="store_true", help="leave out every column that needs an adapter")
    sides.add_argument("--adapter-only", action="store_true", help="only WGSL and PyTorch, on CUDA if there is one")
    args = parser.parse_args()
    if args.burn and args.adapter_only:
        parser.error("--adapter-only leaves Burn out")
    use_all_threads()
    with tempfile.TemporaryDirectory() as scratch:
        if args.adapter_only:
            compare_adapter(args.binary.resolve(), Path(scratch), args.only)
        else:
            compare(args.binary.resolve(), Path(scratch), args.burn, args.only, args.native_only)


if __name__ == "__main__":
    main()
