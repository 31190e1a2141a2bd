"""scant's cpc and ssdkl models, as a PyTorch user would write them."""

from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor, nn

if TYPE_CHECKING:
    # The linters run without PyTorch, and mypy refuses a base class that it cannot see.
    class Module:
        def __getattr__(self, name: str) -> Any: ...
        def __call__(self, *inputs: Tensor) -> Tensor: ...
else:
    Module = nn.Module

RHO = 599.0
UNITS = 64
REDUCED_WIDTH = 64


def norm(channels: int) -> list[nn.Module]:
    return [nn.GroupNorm(1, channels), nn.ReLU()]


def small() -> nn.Module:
    layers = []
    for inputs, filters, stride in ((1, 16, 1), (16, 32, 2), (32, 64, 2)):
        layers += [nn.Conv2d(inputs, filters, 3, stride, 1), *norm(filters)]
    return nn.Sequential(*layers, nn.Flatten(), nn.Linear(1024, 64))


def quick() -> nn.Module:
    convolutions = [nn.Conv2d(1, 32, 4, 2, 1), *norm(32), nn.Conv2d(32, 48, 3, 2), *norm(48)]
    return nn.Sequential(*convolutions, nn.Flatten(), nn.Linear(432, 256), nn.LayerNorm(256), nn.ReLU())


class Block(Module):
    def __init__(self, inputs: int, filters: int) -> None:
        super().__init__()
        stride = filters // inputs
        self.first = nn.Sequential(*norm(inputs))
        self.branch = nn.Sequential(
            nn.Conv2d(inputs, filters, 3, stride, 1), *norm(filters), nn.Conv2d(filters, filters, 3, 1, 1)
        )
        self.shortcut = nn.Conv2d(inputs, filters, 1, stride) if stride > 1 else None

    def forward(self, maps: Tensor) -> Tensor:
        activated = self.first(maps)
        return self.branch(activated) + (self.shortcut(activated) if self.shortcut else maps)


def resnet18() -> nn.Module:
    filters = [64, 64, 64, 128, 128, 256, 256, 512, 512]
    stem = [nn.Conv2d(1, 64, 7, 2, 3), nn.MaxPool2d(3, 2, 1)]
    return nn.Sequential(*stem, *map(Block, filters, filters[1:]), *norm(512), nn.AdaptiveAvgPool2d(1), nn.Flatten())


def scores(contexts: Tensor, maps: Tensor, candidates: Tensor) -> Tensor:
    return (contexts @ maps.flatten(0, 1).T).reshape(-1, maps.shape[1]) @ candidates.T


def patches(images: Tensor) -> Tensor:
    """Each image's 3 x 3 patches, which overlap by half, column by column."""
    side = images.shape[2] // 2
    return images.unfold(2, side, side // 2).unfold(3, side, side // 2).permute(0, 3, 2, 1, 4, 5).flatten(0, 2)


def cpc_loss(scores: Tensor, truths: Tensor, logits: Tensor, labels: Tensor, smoothing: float = 0) -> Tensor:
    nce = nn.functional.cross_entropy(scores, truths.long(), reduction="sum")
    labeled = nn.functional.cross_entropy(
        logits[: len(labels)], labels.long(), reduction="sum", label_smoothing=smoothing
    )
    return (nce + (1 + RHO) * labeled) / len(logits)


class Cpc(Module):
    """On 3 x 3 patches, of which each column's first is the context. The first half of a batch is labeled."""

    def __init__(self, encoder: nn.Module, width: int) -> None:
        super().__init__()
        self.encoder, self.head = encoder, nn.Linear(width, 10)
        self.gru, self.gaussian = nn.GRU(width, UNITS, batch_first=True), nn.Linear(UNITS, 2 * UNITS)
        self.maps = nn.Parameter(torch.randn(2, width, UNITS) / 16)

    def forward(self, images: Tensor, noise: Tensor, labels: Tensor, truths: Tensor) -> Tensor:
        parts = self.encoder(patches(images))
        mean, log_variance = self.gaussian(self.gru(parts.unflatten(0, (-1, 3))[:, :1])[1][0]).chunk(2, 1)
        contexts = mean + (log_variance / 2).exp() * noise
        logits = self.head(parts.unflatten(0, (-1, 9)).mean(1))
        return cpc_loss(scores(contexts, self.maps, parts), truths, logits, labels)


class FourWayCpc(Module):
    """scant's default. Each direction has its own GRU and maps, which read the patches at a reduced width.

    `nn.GRU` cannot batch over weights, so the GRUs take turns. All that follows them is batched over the directions, as
    it is in scant.
    """

    def __init__(self, encoder: nn.Module, width: int) -> None:
        super().__init__()
        self.encoder, self.head, self.reduction = encoder, nn.Linear(width, 10), nn.Linear(width, REDUCED_WIDTH)
        self.grus = nn.ModuleList(nn.GRU(REDUCED_WIDTH, UNITS, batch_first=True) for _ in range(4))
        self.gaussian_weights = nn.Parameter(torch.randn(4, UNITS, 2 * UNITS) / 16)
        self.gaussian_biases = nn.Parameter(torch.zeros(4, 1, 2 * UNITS))
        self.maps = nn.Parameter(torch.randn(4, UNITS, 2 * REDUCED_WIDTH) / 16)

    def forward(self, images: Tensor, noise: Tensor, labels: Tensor, truths: Tensor) -> Tensor:
        features = self.encoder(patches(images))
        parts = self.reduction(features)
        grid = parts.unflatten(0, (-1, 3, 3))
        edges = grid[:, :, 0], grid[:, :, -1], grid[:, 0], grid[:, -1]
        states = torch.cat([gru(edge.flatten(0, 1)[:, None])[1] for gru, edge in zip(self.grus, edges)])
        mean, log_variance = torch.baddbmm(self.gaussian_biases, states, self.gaussian_weights).chunk(2, 2)
        contexts = mean + (log_variance / 2).exp() * noise
        predictions = (contexts @ self.maps).reshape(-1, parts.shape[1])
        logits = self.head(features.unflatten(0, (-1, 9)).mean(1))
        return cpc_loss(predictions @ parts.T, truths, logits, labels, smoothing=0.1)


class Ssdkl(Module):
    """The paper's network under GPyTorch's RBF kernel and Gaussian likelihood, with alpha = 1."""

    def __init__(self, columns: int) -> None:
        # Only this case needs GPyTorch, so the others also run on a machine that lacks it.
        import gpytorch

        super().__init__()
        widths = [columns, 100, 50, 50, 2]
        layers = [layer for linear in map(nn.Linear, widths, widths[1:]) for layer in (linear, nn.ReLU())]
        self.encoder = nn.Sequential(*layers[:-1])
        self.kernel = gpytorch.kernels.ScaleKernel(gpytorch.kernels.RBFKernel())
        self.likelihood = gpytorch.likelihoods.GaussianLikelihood()
        self.normal = gpytorch.distributions.MultivariateNormal

    def forward(self, rows: Tensor, targets: Tensor) -> Tensor:
        labeled, unlabeled = self.encoder(rows).tensor_split([len(targets)])
        prior = self.normal(torch.zeros_like(targets), self.kernel(labeled))
        marginal, cross = self.likelihood(prior), self.kernel(labeled, unlabeled).to_dense()
        explained = marginal.lazy_covariance_matrix.inv_quad(cross) / len(unlabeled)
        return -marginal.log_prob(targets) / len(targets) + self.kernel.outputscale - explained
