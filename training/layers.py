"""A `Net` in PyTorch, with weights that can be learned."""

from pathlib import Path
from string import ascii_letters, digits

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from nnrecall.nets.convolution import Layer, Net, forward

HAS_BFLOAT16 = bool(torch.cpu.get_capabilities().get("avx512_bf16"))  # else it is emulated, slowly
SETTLED_NORM = 2  # about the length of a unit's kernel, once training has run for long


class Convolution(nn.Module):
    def __init__(self, before: int, layer: Layer) -> None:
        super().__init__()
        inputs = layer.channels if layer.rises else before
        self.layer, taps = layer, layer.size**2 * inputs
        self.kernel = nn.Parameter(torch.randn(layer.channels, taps) / taps**0.5)  # flat, for Muon
        self.norm = nn.BatchNorm2d(layer.channels)
        if layer.looks_around:
            self.around = nn.Parameter(torch.zeros(inputs, inputs))
        if layer.rises:
            self.rise = nn.Parameter(torch.randn(before, inputs) / (4 * before) ** 0.5)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        layer = self.layer
        if layer.looks_around:
            x = x + (x.amax(dim=(2, 3)) @ self.around)[:, :, None, None]
        kernel = self.kernel.view(layer.channels, layer.size, layer.size, -1).permute(0, 3, 1, 2)
        reach = 1, layer.dilation
        y = self.norm(functional.conv2d(x, kernel, None, layer.stride, reach, reach)).relu()
        return x + y if x.shape == y.shape else y

    def joined(self, coarse: torch.Tensor, fine: torch.Tensor) -> torch.Tensor:
        mixed = functional.conv2d(coarse, self.rise.T[:, :, None, None])
        return fine + functional.interpolate(mixed, scale_factor=2)

    def load(self, weights: dict[str, torch.Tensor]) -> None:
        """Take what `weights` gave. The next batch unfolds the normalisation again."""
        for name, each in self.named_parameters(recurse=False):
            each.data = weights[name].T.contiguous() if name == "kernel" else weights[name]
        gain = self.kernel.data.norm(dim=1) / SETTLED_NORM + 1e-6
        self.kernel.data /= gain[:, None]

        def unfold(norm: nn.BatchNorm2d, inputs: tuple[torch.Tensor]) -> None:
            variance, mean = torch.var_mean(inputs[0].detach().float(), (0, 2, 3))
            norm.weight.data = gain * (variance + norm.eps).sqrt()
            norm.bias.data = weights["bias"] + gain * mean
            hook.remove()

        hook = self.norm.register_forward_pre_hook(unfold)

    def weights(self) -> dict[str, torch.Tensor]:
        """Return what NumPy needs, with the normalisation folded in."""
        gain = self.norm.weight / (self.norm.running_var + self.norm.eps).sqrt()
        return dict(self.named_parameters(recurse=False)) | {
            "kernel": self.kernel.T * gain,
            "bias": self.norm.bias - gain * self.norm.running_mean,
        }


class Learner(nn.Module):
    def __init__(self, net: Net) -> None:
        super().__init__()
        self.net, widths = net, [net.inputs, *(layer.channels for layer in net.layers)]
        self.layers = nn.ModuleList(map(Convolution, widths, net.layers, strict=False))
        self.head = nn.Linear(widths[-1], net.outputs)

    def forward(self, planes: torch.Tensor) -> torch.Tensor:
        """Map (pictures, height, width, inputs) to (pictures, rows, columns, outputs)."""
        with torch.autocast("cpu", torch.bfloat16, enabled=HAS_BFLOAT16):
            features = forward(
                self.net.layers,
                planes.permute(0, 3, 1, 2).to(torch.bfloat16 if HAS_BFLOAT16 else torch.float32),
                lambda i, x: self.layers[i](x),
                lambda i, coarse, fine: self.layers[i].joined(coarse, fine),
            )
        return self.head(features.permute(0, 2, 3, 1).float())

    def load(self, path: Path) -> None:
        saved = _read(path)
        self.head.weight.data = saved["head"].T.contiguous()
        self.head.bias.data = saved["head_bias"]
        for i, layer in enumerate(self.layers):
            layer.load(
                {x.rstrip(digits): saved[x] for x in saved if x.lstrip(ascii_letters) == str(i)}
            )

    def save(self, path: Path, resumed: Path | None = None) -> None:
        """A net that was `resumed` is averaged with its start, so that it forgets less."""
        weights = {"head": self.head.weight.T, "head_bias": self.head.bias}
        for i, layer in enumerate(self.layers):
            weights |= {f"{name}{i}": each for name, each in layer.weights().items()}
        if resumed:
            weights = {name: (each + weights[name]) / 2 for name, each in _read(resumed).items()}
        halves = {name: each.detach().half().contiguous() for name, each in weights.items()}
        np.savez(path, **halves)


def _read(path: Path) -> dict[str, torch.Tensor]:
    with np.load(path) as arrays:
        return {name: torch.from_numpy(each).float() for name, each in arrays.items()}
