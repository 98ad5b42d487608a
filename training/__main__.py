"""Train the display reader's net on drawn displays: python -m training --help"""

import argparse
import time
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import nn
from torch.nn import functional

from nnrecall.reading import display_net
from nnrecall.reading.display_net import CELL, LABELS, LAYERS, REACH, Layer, cell_middles, contrasts
from training.chance import Chance
from training.framing import Glyph
from training.photos import photo

STEPS = 32_000
BATCH_PIXELS = 140_000
SHAPES = [(40, width) for width in (32, 40, 40, 64, 96, 96, 128, 128, 160, 192, 256)]
SHAPES += [(32, 128), (48, 160), (64, 128), (80, 160)]
GLYPH_WEIGHT = 3  # of a glyph's own cell, beside an empty one


class Convolution(nn.Module):
    def __init__(self, inputs: int, layer: Layer) -> None:
        super().__init__()
        self.layer, taps = layer, layer.size**2 * inputs
        self.kernel = nn.Parameter(torch.randn(layer.channels, taps) / taps**0.5)  # flat, for Muon
        self.norm = nn.BatchNorm2d(layer.channels)
        self.around = nn.Parameter(torch.zeros(inputs, inputs)) if layer.looks_around else None

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        channels, size, stride, dilation, looks_around = self.layer
        if looks_around:
            x = x + (x.amax(dim=(2, 3)) @ self.around)[:, :, None, None]
        kernel = self.kernel.view(channels, size, size, -1).permute(0, 3, 1, 2)
        y = functional.conv2d(x, kernel, None, stride, (1, dilation), (1, dilation))
        y = self.norm(y).relu()
        return x + y if x.shape == y.shape else y

    def weights(self) -> dict[str, torch.Tensor]:
        """Return what NumPy needs, with the normalisation folded in."""
        gain = self.norm.weight / (self.norm.running_var + self.norm.eps).sqrt()
        folded = {
            "kernel": self.kernel.T * gain,
            "bias": self.norm.bias - gain * self.norm.running_mean,
        }
        return folded | ({"around": self.around} if self.layer.looks_around else {})


class Net(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        inputs = [4, *(layer.channels for layer in LAYERS)]
        self.layers = nn.Sequential(*map(Convolution, inputs, LAYERS))
        self.head = nn.Linear(inputs[-1], len(LABELS) + 4)

    def forward(self, pictures: torch.Tensor) -> torch.Tensor:
        with torch.autocast("cpu", torch.bfloat16):
            features = self.layers(pictures.permute(0, 3, 1, 2))
        return self.head(features.permute(0, 2, 3, 1).float())

    def save(self, path: Path) -> None:
        weights = {"head": self.head.weight.T, "head_bias": self.head.bias}
        for i, layer in enumerate(self.layers):
            weights |= {f"{name}{i}": each for name, each in layer.weights().items()}
        np.savez(
            path, **{name: each.detach().half().contiguous() for name, each in weights.items()}
        )


def answers(glyphs: list[Glyph], height: int, width: int) -> tuple[np.ndarray, ...]:
    """Return each cell's label, whether it may as well be empty, and the sides of its box.

    The cell nearest to a glyph's middle must name it. Those around may, but name no other.
    """
    middles = cell_middles(height // CELL[0], width // CELL[1])
    labels, optional = np.zeros(middles.shape[:2], np.int64), np.zeros(middles.shape[:2], bool)
    sides, nearest = np.zeros((*labels.shape, 4), np.float32), np.full(labels.shape, 1.3)
    for glyph in glyphs:
        apart = (abs(middles - (glyph.box[:2] + glyph.box[2:]) / 2) / CELL[::-1]).max(axis=2)
        own = apart < nearest
        labels[own], nearest[own] = LABELS.index(glyph.label), apart[own]
        optional[own] = glyph.optional | (apart[own] > max(apart.min(), 0.6))
        sides[own] = (glyph.box - np.tile(middles[own], 2)) / REACH
    return labels, optional, sides


def batch(chance: Chance) -> list[torch.Tensor]:
    height, width = chance.choice(SHAPES)
    photos = [photo(chance, height, width) for _ in range(BATCH_PIXELS // (height * width))]
    rows = [(contrasts(rgb), *answers(glyphs, height, width)) for rgb, glyphs in photos]
    return [torch.from_numpy(np.array(column)) for column in zip(*rows, strict=True)]


def loss(
    output: torch.Tensor, labels: torch.Tensor, optional: torch.Tensor, sides: torch.Tensor
) -> torch.Tensor:
    logs = output[..., : len(LABELS)].log_softmax(dim=-1)
    right, empty = logs.gather(-1, labels[..., None])[..., 0], logs[..., 0]
    near = labels > 0
    named = torch.where(
        optional, right.logaddexp(empty), torch.where(near, GLYPH_WEIGHT, 1) * right
    )
    boxed = functional.smooth_l1_loss(output[near][:, -4:], sides[near], reduction="sum", beta=0.3)
    return (0.3 * boxed - named.sum()) / (BATCH_PIXELS / 1000)


def train(seed: int, steps: int) -> Net:
    torch.manual_seed(seed)
    net, chance = Net(), Chance(seed)
    kernels = [layer.kernel for layer in net.layers]
    others = [each for name, each in net.named_parameters() if not name.endswith("kernel")]
    optimisers = (
        torch.optim.Muon(kernels, lr=0.012, weight_decay=0.03),
        torch.optim.AdamW(others, lr=0.003, weight_decay=0.01),
    )
    rates = [
        torch.optim.lr_scheduler.LambdaLR(each, lambda i: min((i + 1) / 100, 1.01 - i / steps))
        for each in optimisers
    ]
    start, recent = time.monotonic(), 0.0
    for step in range(1, steps + 1):
        pictures, *wanted = batch(chance)
        net.zero_grad()
        (error := loss(net(pictures), *wanted)).backward()
        nn.utils.clip_grad_norm_(net.parameters(), 5)
        for each in *optimisers, *rates:
            each.step()
        recent += error.item()
        if step % 250 == 0:
            print(
                f"step {step}: loss {recent / 250:.3f}, {time.monotonic() - start:.0f} s",
                flush=True,
            )
            recent = 0.0
    return net


def main() -> None:
    shipped = Path(display_net.__file__).with_name(display_net.WEIGHTS)
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--steps", type=int, default=STEPS)
    parser.add_argument("--output", type=Path, default=shipped)
    options = parser.parse_args()
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    train(options.seed, options.steps).save(options.output)


if __name__ == "__main__":
    main()
