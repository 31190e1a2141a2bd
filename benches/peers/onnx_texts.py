"""Timing encoders of texts beside ONNX Runtime, in f32 and in 8 bits, on the same weights and texts.

ONNX Runtime gets the model with its own fusions for BERT, and for 8 bits its dynamic quantisation. It also gets the batch
size that suits it best, with the texts sorted by length. Its time starts from texts in memory; scant's is as in
`encoding.py`.
"""

import logging
import os
import random
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from encoding import VOCABULARY, library, milliseconds, take_turns
from models import Module
from sides import Scant, Time

LEAST_COSINE = 0.99


@dataclass
class Texts:
    model: str
    count: int
    # The fewest and the most words of a text.
    words: tuple[int, int]
    # What scant puts before each text, as the model's card asks.
    prefix: str
    batches: tuple[int, ...]

    def draw(self) -> list[str]:
        draw, words = random.Random(0), VOCABULARY.split()
        return [" ".join(draw.choices(words, k=draw.randint(*self.words))) for _ in range(self.count)]


TEXTS = {
    "encode/minilm-2048-short-texts": Texts("sentence-transformers/all-MiniLM-L6-v2", 2048, (5, 20), "", (16, 32, 64)),
    "encode/e5-small-64-long-texts": Texts("intfloat/e5-small-v2", 64, (300, 500), "query: ", (1, 4)),
}
ONNX_CASES = {f"{name}-{kind}": (texts, kind) for name, texts in TEXTS.items() for kind in ("f32", "int8")}


class Tokens(Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, input_ids: Tensor, attention_mask: Tensor) -> Any:
        return self.model(input_ids=input_ids, attention_mask=attention_mask).last_hidden_state


def exported(name: str, precision: str, scratch: Path) -> Path:
    """The ONNX file of a model. These packages are imported this late so that the other cases run without them."""
    from onnx import TensorProto
    from onnxruntime.quantization import quantize_dynamic
    from onnxruntime.transformers.optimizer import optimize_model

    plain, f32, int8 = (scratch / f"{name.replace('/', '-')}-{kind}.onnx" for kind in ("plain", "f32", "int8"))
    logging.disable(logging.WARNING)
    if not f32.exists():
        model = library().AutoModel.from_pretrained(name, attn_implementation="eager")
        inputs = ["input_ids", "attention_mask"]
        example = (torch.ones(2, 8, dtype=torch.long), torch.tril(torch.ones(2, 8, dtype=torch.long), 5))
        axes = {name: {0: "batch", 1: "tokens"} for name in inputs}
        with warnings.catch_warnings(action="ignore"):
            torch.onnx.export(Tokens(model).eval(), example, plain, input_names=inputs, dynamic_axes=axes, dynamo=False)
        optimize_model(str(plain), model_type="bert").save_model_to_file(str(f32))
    if precision == "f32":
        return f32
    quantize_dynamic(f32, int8, extra_options={"DefaultTensorType": TensorProto.FLOAT})
    return int8


def encoder(case: Texts, precision: str, scratch: Path) -> Callable[[list[str], int], Tensor]:
    """From texts and a batch size to features of unit length."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = len(os.sched_getaffinity(0))
    session = onnxruntime.InferenceSession(exported(case.model, precision, scratch), options)
    types = {it.name: np.int32 if it.type == "tensor(int32)" else np.int64 for it in session.get_inputs()}
    tokenizer = library().AutoTokenizer.from_pretrained(case.model)

    def encode(texts: list[str], batch_len: int) -> Tensor:
        order, sums = np.argsort([len(text.split()) for text in texts]), []
        for first in range(0, len(texts), batch_len):
            batch = [case.prefix + texts[i] for i in order[first : first + batch_len]]
            tokens = tokenizer(batch, padding=True, return_tensors="np")
            [states] = session.run(None, {name: tokens[name].astype(kind) for name, kind in types.items()})
            sums.append(np.einsum("btw,bt->bw", states, tokens["attention_mask"].astype(np.float32)))
        features = np.concatenate(sums)[np.argsort(order)]
        return torch.from_numpy(features / np.linalg.norm(features, axis=1, keepdims=True))

    return encode


def time_both(name: str, scant: Scant) -> tuple[Time, Time]:
    """scant's time and ONNX Runtime's. scant's features must be close to ONNX Runtime's in f32."""
    case, precision = ONNX_CASES[name]
    texts, output = case.draw(), scant.scratch / "features.npy"

    def command(count: int) -> list[object]:
        path = scant.scratch / f"texts-{count}"
        path.write_text("\n".join(["text", *texts[:count]]))
        return ["embed", path, "--pretrained", case.model, "--text", "text", "--precision", precision, "-o", output]

    encode = encoder(case, precision, scant.scratch)
    encode(texts[: case.batches[-1]], case.batches[-1])
    batch_len = min(case.batches, key=lambda batch_len: milliseconds(encode, texts, batch_len))
    exact = encoder(case, "f32", scant.scratch)(texts, batch_len)
    scant.call(*command(case.count), cached=False)
    ours, theirs = (
        torch.cosine_similarity(features, exact).min()
        for features in (torch.from_numpy(np.load(output)), encode(texts, batch_len))
    )
    if not ours >= LEAST_COSINE:
        raise SystemExit(f"{name}: scant's features have a cosine of only {ours:.4f}")
    times = take_turns(scant, command(1), command(case.count), case.count, partial(encode, texts, batch_len))
    times[0].note = f"{name}: the least cosine to f32 is {ours:.4f}, and ONNX Runtime's {theirs:.4f}"
    return times
