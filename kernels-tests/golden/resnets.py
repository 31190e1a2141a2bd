"""Write timm's own features of two made-up images beside this file, as resnet_features.safetensors.

It has them for ResNet-18 and -50 from the hub, and for two tiny ResNets with random weights, which are written too.
Needs torch, timm and safetensors.
"""

from pathlib import Path
from typing import Any

import timm
import torch
from safetensors.torch import save_file
from timm.models.resnet import BasicBlock, Bottleneck, ResNet, downsample_conv
from torch import Tensor, nn

HERE = Path(__file__).parent
FILTERS = 4


def features(model: Any, config: dict[str, Any]) -> Tensor:
    """Of the pixels that kernels-tests/reference_features.rs makes too."""
    image, channel, y, x = torch.meshgrid(*(torch.arange(size) for size in (2, 3, 75, 64)), indexing="ij")
    pixels = (x * (3 + channel) + y * (5 - image) + (x * y) % 23 * 4 + 40 * image) % 256
    mean, std = (torch.tensor(config[key]).view(3, 1, 1) for key in ("mean", "std"))
    with torch.no_grad():
        return model.double().eval()((pixels.double() / 255 - mean) / std).float()


def tiny(block: Any, dtype: torch.dtype) -> Any:
    """timm's stem always has 64 filters, so it is replaced, with the block that reads it."""
    model = ResNet(block, (1, 2, 1, 1), num_classes=0, channels=[FILTERS << stage for stage in range(4)])
    model.conv1, model.bn1 = nn.Conv2d(3, FILTERS, 7, 2, 3, bias=False), nn.BatchNorm2d(FILTERS)
    shortcut = downsample_conv(FILTERS, FILTERS * block.expansion, 1) if block.expansion > 1 else None
    model.layer1[0] = block(FILTERS, FILTERS, downsample=shortcut)
    for norm in (layer for layer in model.modules() if isinstance(layer, nn.BatchNorm2d)):
        for values, low, high in ((norm.weight, 0.5, 1.5), (norm.running_var, 0.5, 1.5), (norm.bias, -0.1, 0.3)):
            nn.init.uniform_(values, low, high)
        nn.init.uniform_(norm.running_mean, -0.2, 0.2)
    return model.to(dtype)


def main() -> None:
    torch.manual_seed(0)
    expected = {}
    for name in ("timm/resnet18.a1_in1k", "timm/resnet50.a1_in1k"):
        model = timm.create_model(f"hf_hub:{name}", pretrained=True, num_classes=0)
        config = model.pretrained_cfg
        expected[name] = features(model, config)
    for name, block, dtype in (("tiny_basic", BasicBlock, torch.float32), ("tiny_bottleneck", Bottleneck, torch.half)):
        model = tiny(block, dtype)
        save_file(model.state_dict(), HERE / f"{name}.safetensors")
        expected[name] = features(model, config)
    save_file(expected, HERE / "resnet_features.safetensors")


if __name__ == "__main__":
    main()
