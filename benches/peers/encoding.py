"""Timing frozen transformers: `scant embed` beside the `transformers` library, on the same weights and examples.

scant's time is that of the whole command, less that of the same command on one example, so it includes reading the
examples and writing their features. PyTorch's starts from pixels or texts in memory.
"""

import random
import struct
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from sides import Scant, Time, check

ROUNDS = 5
# The batch of the `sentence-transformers` library, which also sorts texts by length.
BATCH = 32
SIDE = 168
VOCABULARY = "my card has not come why was I charged a fee for the transfer can you help me top up an account abroad"


@dataclass
class Encoding:
    count: int
    # Writes so many of the examples to a file, and gives the arguments with which `scant embed` encodes it.
    write: Callable[[Path, int], list[object]]
    # Moves the model to a device, and gives what is timed.
    prepare: Callable[[str], Callable[[], Tensor]]


def library() -> Any:
    """`transformers`, which is imported this late so that the other cases also run on a machine that lacks it."""
    import transformers

    transformers.logging.disable_progress_bar()
    return transformers


def photos(name: str, count: int) -> Encoding:
    pixels = torch.randint(256, (count, SIDE, SIDE, 3), dtype=torch.uint8)

    def write(path: Path, count: int) -> list[object]:
        path.write_bytes(struct.pack(">4B4I", 0, 0, 8, 4, count, SIDE, SIDE, 3) + pixels[:count].numpy().tobytes())
        return [path, "--pretrained", name, "--image-size", SIDE]

    def prepare(device: str) -> Callable[[], Tensor]:
        model = library().AutoModel.from_pretrained(name).to(device)
        mean, std = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], device=device)
        batches = [((batch.to(device) / 255 - mean) / std).permute(0, 3, 1, 2) for batch in pixels.split(BATCH)]
        return lambda: torch.cat([model(batch).pooler_output for batch in batches]).cpu()

    return Encoding(count, write, prepare)


def short_texts(name: str, count: int) -> Encoding:
    draw, words = random.Random(0), VOCABULARY.split()
    texts = [" ".join(draw.choices(words, k=draw.randint(5, 20))) for _ in range(count)]

    def write(path: Path, count: int) -> list[object]:
        path.write_text("\n".join(["text", *texts[:count]]))
        return [path, "--pretrained", name, "--text", "text"]

    def prepare(device: str) -> Callable[[], Tensor]:
        model = library().AutoModel.from_pretrained(name).to(device)
        tokenizer = library().AutoTokenizer.from_pretrained(name)

        def run() -> Tensor:
            features = torch.empty(count, model.config.hidden_size)
            for batch in torch.tensor([len(text.split()) for text in texts]).argsort().split(BATCH):
                tokens = tokenizer([texts[i] for i in batch], padding=True, return_tensors="pt").to(device)
                sums = (model(**tokens).last_hidden_state * tokens["attention_mask"][..., None]).sum(1)
                features[batch] = torch.nn.functional.normalize(sums).cpu()
            return features

        return run

    return Encoding(count, write, prepare)


ENCODINGS: dict[str, Callable[[], Encoding]] = {
    f"encode/dinov2-small-64x{SIDE}px": lambda: photos("facebook/dinov2-small", 64),
    "encode/minilm-1024-short-texts": lambda: short_texts("sentence-transformers/all-MiniLM-L6-v2", 1024),
}


def milliseconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return 1e3 * (time.perf_counter() - start)


def time_both(encoding: Encoding, scant: Scant, torch_device: str) -> tuple[Time, Time]:
    """scant's time and PyTorch's, which take turns. Their features must agree."""
    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = False
    output = scant.scratch / "features.npy"
    one, every = (
        ["embed", *encoding.write(scant.scratch / f"examples-{count}", count), "-o", output]
        for count in (1, encoding.count)
    )
    run = torch.inference_mode()(encoding.prepare(torch_device))
    scant.call(*every, cached=False)
    check("scant", [torch.from_numpy(np.load(output))], [run().flatten()], 1e-3)
    return take_turns(scant, one, every, encoding.count, run)


def take_turns(
    scant: Scant, one: list[object], every: list[object], count: int, peer: Callable[[], object]
) -> tuple[Time, Time]:
    """scant's time for `count` examples, from its commands for `one` and for `every` one; and the peer's time."""
    ours, theirs = [], []
    for _ in range(ROUNDS):
        # An untimed warm-up. A virtual machine's host reclaims idle memory while the peer runs, so the next command
        # loads its model slowly. Subtracting a later, quicker load would count that delay as encoding.
        scant.call(*one, cached=False)
        whole, start = (milliseconds(lambda it: scant.call(*it, cached=False), command) for command in (every, one))
        ours.append((whole - start) * count / (count - 1))
        theirs.append(milliseconds(peer))
    return Time.of(ours), Time.of(theirs)
