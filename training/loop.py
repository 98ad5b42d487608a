"""The training loop of every net."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from nnrecall.nets.convolution import Net
from training.chance import Chance
from training.layers import Learner

WARM_UP = 100  # steps
REPORT_EVERY = 250
RESUMED = 0.35  # of the learning rate, so that what was learned is kept

type Batch = list[tuple[np.ndarray, ...]]
"""For each picture, the net's input and then what the loss wants to know of it."""


class Course(NamedTuple):
    """What one net learns from."""

    net: Net
    batches: Callable[[Chance], Iterator[Batch]]
    loss: Callable[..., torch.Tensor]
    steps: int


def replayed(chance: Chance, draw: Callable[[], Batch], size: int, kept: int) -> Iterator[Batch]:
    """Fill up each few new samples with recent ones, since drawing is slower than learning."""
    recent: deque[tuple[np.ndarray, ...]] = deque(maxlen=kept)
    while True:
        recent += (new := draw())
        yield new + chance.choices(recent, k=size - len(new))


def train(course: Course, seed: int, steps: int, resume: bool = False) -> Learner:
    torch.manual_seed(seed)
    net, pace = Learner(course.net), RESUMED if resume else 1
    if resume:
        net.load(course.net.path)
    kernels = [layer.kernel for layer in net.layers]
    others = [each for name, each in net.named_parameters() if not name.endswith("kernel")]
    optimisers = (
        torch.optim.Muon(kernels, lr=0.012 * pace, weight_decay=0.03),
        torch.optim.AdamW(others, lr=0.003 * pace, weight_decay=0.01),
    )
    rates = [
        torch.optim.lr_scheduler.LambdaLR(each, lambda i: min((i + 1) / WARM_UP, 1.01 - i / steps))
        for each in optimisers
    ]
    start, recent = time.monotonic(), 0.0
    for step, batch in enumerate(islice(course.batches(Chance(seed)), steps), 1):
        planes, *wanted = (torch.from_numpy(np.array(each)) for each in zip(*batch, strict=True))
        net.zero_grad()
        (error := course.loss(net(planes), *wanted)).backward()
        nn.utils.clip_grad_norm_(net.parameters(), 5)
        for each in *optimisers, *rates:
            each.step()
        recent += error.item() / REPORT_EVERY
        if step % REPORT_EVERY == 0:
            print(f"step {step}: loss {recent:.3f}, {time.monotonic() - start:.0f} s", flush=True)
            recent = 0.0
    return net
