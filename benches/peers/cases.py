"""The cases that are compared: each one's name in scant, its inputs, and its definition in PyTorch."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import torch
from torch import Tensor, nn

import models

Arrays = dict[str, Tensor]
Run = Callable[[], list[Tensor]]


@dataclass
class Case:
    inputs: Arrays
    # From the inputs, on any device and in any precision, to what is timed.
    prepare: Callable[[Arrays], Run]
    # What the Burn program is told; None where Burn has no such operation.
    burn: dict[str, object] | None = None
    tolerance: float = 1e-4
    # For a whole step: the flags of `scant profile`, and the encoder's size, which scant's must equal.
    flags: list[str] = field(default_factory=list)
    encoder_parameters: int = 0


def uniform(*shape: int) -> Tensor:
    return 2 * torch.rand(shape) - 1


def matmul(batches: int, m: int, n: int, k: int, transposed: bool = False) -> Case:
    inputs = {"a": uniform(batches, m, k), "b": uniform(batches, *((n, k) if transposed else (k, n)))}
    burn = {"family": "matmul", "transposed": transposed}
    return Case(inputs, lambda x: lambda: [x["a"] @ (x["b"].mT if transposed else x["b"])], burn)


def convolution(count: int, side: int, channels: int, filters: int, stride: int) -> Case:
    def prepare(x: Arrays) -> Run:
        images, weights, d_output = (x[name].permute(0, 3, 1, 2) for name in ("images", "weights", "d_output"))
        leaves = [images.requires_grad_(), weights.requires_grad_()]

        def run() -> list[Tensor]:
            y = nn.functional.conv2d(images, weights, x["bias"], stride, 1)
            return [result.permute(0, 2, 3, 1) for result in (y, *torch.autograd.grad(y, leaves, d_output))]

        return run

    out = (side - 1) // stride + 1
    inputs = {"images": uniform(count, side, side, channels), "weights": uniform(filters, 3, 3, channels)}
    inputs |= {"bias": uniform(filters), "d_output": uniform(count, out, out, filters)}
    return Case(inputs, prepare, {"family": "conv2d-train", "stride": stride})


def gru(sequences: int, steps: int, width: int, units: int) -> Case:
    layer = nn.GRU(width, units, batch_first=True).requires_grad_(False)

    def prepare(x: Arrays) -> Run:
        own = copy.deepcopy(layer).to(x["x"])
        return lambda: [own(x["x"])[1]]

    return Case(
        {"x": uniform(sequences, steps, width), **layer.state_dict(prefix="gru.")}, prepare, {"family": "gru-sequence"}
    )


def bilinear(sequences: int, steps: int, width: int, units: int, count: int) -> Case:
    inputs = {"contexts": uniform(sequences, units), "maps": uniform(steps, width, units)}
    inputs["candidates"] = uniform(count, width)
    return Case(inputs, lambda x: lambda: [models.scores(**x)], {"family": "bilinear"})


def cholesky(n: int, columns: int = 0) -> Case:
    """The factor and its log-determinant or, with right sides, the factor's two solves."""

    def run(x: Arrays) -> list[Tensor]:
        factor = torch.linalg.cholesky_ex(x["matrix"]).L
        if not columns:
            return [factor, 2 * factor.diagonal().log().sum()]
        return [torch.linalg.solve_triangular(it, x["sides"], upper=it is not factor) for it in (factor, factor.mT)]

    points = 8 * (torch.arange(n) * 0.618034).frac()
    matrix = (-0.5 * (points[:, None] - points) ** 2).exp() + 0.25 * torch.eye(n)
    return Case({"matrix": matrix, "sides": uniform(n, columns)}, lambda x: partial(run, x), tolerance=1e-3)


def step(model: models.Module, batch: Arrays, flags: str, burn: dict[str, object] | None = None) -> Case:
    """One update. Its results are the loss, and the gradient of the first layer."""

    def prepare(x: Arrays) -> Run:
        inputs = [x[name] for name in batch]
        own = copy.deepcopy(model).to(inputs[0])
        optimiser = torch.optim.AdamW(own.parameters(), 2e-3, weight_decay=1e-4, fused=True)

        def run() -> list[Tensor]:
            optimiser.zero_grad()
            loss = own(*inputs)
            loss.backward()
            first = own.encoder[0].weight.grad.clone()
            if isinstance(own, models.Cpc | models.FourWayCpc):
                nn.utils.clip_grad_norm_(own.parameters(), 5.0)
            optimiser.step()
            # Mixed precision would otherwise go on using its copies of the old weights.
            torch.clear_autocast_cache()
            return [loss, first]

        return run

    size = sum(parameter.numel() for parameter in model.encoder.parameters())
    # Rounding can tip a ReLU, which moves the gradient by more than the rounding itself.
    return Case(batch | model.state_dict(), prepare, burn, 1e-2, flags.split(), size)


def cpc(encoder: str, side: int, width: int) -> Case:
    parts = torch.arange(32 * 9.0)
    batch = {"images": torch.randn(32, 1, side, side), "noise": torch.randn(32 * 3, models.UNITS)}
    batch |= {"labels": torch.arange(16.0) % 10, "truths": parts[parts % 3 > 0]}
    flags = f"--method cpc --as-published --encoder {encoder} --grid 3 --alpha {models.RHO}"
    model = models.Cpc(getattr(models, encoder)(), width)
    return step(model, batch, flags, {"family": "cpc"} if encoder == "small" else None)


def four_way_cpc() -> Case:
    """The step that `--method cpc` takes on small images when no other flag is given. Only scant jitters them."""
    grid = torch.arange(32 * 9.0).reshape(32, 3, 3)
    # The patches in sequences that run down, up, to the right and to the left. The first of each is its context.
    sequences = torch.stack([grid, grid.flip(2), grid.mT, grid.mT.flip(2)])
    batch = {"images": torch.randn(32, 1, 28, 28), "noise": torch.randn(4, 32 * 3, models.UNITS)}
    batch |= {"labels": torch.arange(12.0) % 10, "truths": sequences[..., 1:].flatten()}
    return step(models.FourWayCpc(models.quick(), 256), batch, f"--method cpc --alpha {models.RHO}")


def ssdkl() -> Case:
    batch = {"rows": torch.randn(100 + 128, 18), "targets": torch.randn(100)}
    return step(models.Ssdkl(18), batch, "--method ssdkl --alpha 1 --folds 1")


# A software adapter takes seconds for each of these steps, so there it runs only when asked for by name.
FOR_GPUS = "step/cpc-resnet18"

CASES: dict[str, Callable[[], Case]] = {
    "matmul/512x512x512": partial(matmul, 1, 512, 512, 512),
    "matmul/1024x1024x1024": partial(matmul, 1, 1024, 1024, 1024),
    "matmul/288x64x1024-nt": partial(matmul, 1, 288, 64, 1024, True),
    "matmul/128x128x128-batch16x16": partial(matmul, 16, 128, 128, 128),
    "conv2d-train/16x16x16x64-3x3x64": partial(convolution, 16, 16, 64, 64, 1),
    "conv2d-train/288x14x14x1-3x3x16": partial(convolution, 288, 14, 1, 16, 1),
    "conv2d-train/288x14x14x16-3x3x32-stride2": partial(convolution, 288, 14, 16, 32, 2),
    "conv2d-train/288x7x7x32-3x3x64-stride2": partial(convolution, 288, 7, 32, 64, 2),
    "gru-sequence/64x8x384x256": partial(gru, 64, 8, 384, 256),
    "bilinear/96x2x64x64x288": partial(bilinear, 96, 2, 64, 64, 288),
    **{f"cholesky/{n}": partial(cholesky, n) for n in (128, 512, 1024, 4096)},
    **{f"solve/1x{n}x128": partial(cholesky, n, 128) for n in (128, 1024, 4096)},
    "step/cpc": partial(cpc, "small", 28, 64),
    "step/cpc-four-directions": four_way_cpc,
    FOR_GPUS: partial(cpc, "resnet18", 128, 512),
    "step/ssdkl": ssdkl,
}
