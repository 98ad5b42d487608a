"""What the judge's net learns: where two drawings of one thing differ in a way that matters."""

from collections.abc import Iterator

import numpy as np
import torch
from torch.nn import functional

from nnrecall.match.judge.net import NET, Pair
from nnrecall.match.judge.registration import bent
from training.chance import Chance
from training.loop import Batch, Course, replayed
from training.pairs.making import SIDE, pair

BATCH, NEW_PAIRS, KEPT_PAIRS = 40, 12, 30_000
SHOWN = 48  # pixels a side. The light is matched on more, as it is on a large picture


def batches(chance: Chance) -> Iterator[Batch]:
    def sample() -> tuple[np.ndarray, ...]:
        expected, seen, weights, differs = pair(chance)
        planes = bent(Pair.of(expected, seen, weights)).planes()
        top, left = (chance.randint(0, SIDE - SHOWN) for _ in "yx")
        part = np.s_[top : top + SHOWN, left : left + SHOWN]
        return planes[part].astype(np.float16), differs[part].astype(np.float16)

    return replayed(chance, lambda: [sample() for _ in range(NEW_PAIRS)], BATCH, KEPT_PAIRS)


def loss(output: torch.Tensor, differs: torch.Tensor) -> torch.Tensor:
    """Return the cross-entropy of each pixel, and of the worst spot, by which a pair is judged."""
    odds, differs = output[..., 0], differs.float()
    entropy = functional.binary_cross_entropy_with_logits
    worst = (2 * odds).logsumexp((1, 2)) / 2 - 1
    return 40 * entropy(odds, differs) + entropy(worst, differs.amax((1, 2)))


COURSE = Course(NET, batches, loss, steps=14_000)
