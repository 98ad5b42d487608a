"""A partly hidden photograph is compared with examples that lack the same part."""

from dataclasses import replace

import numpy as np

from nnrecall.arrays import Grey, Mask, pack
from nnrecall.image.alignment import stretched
from nnrecall.image.levels import as_levels
from nnrecall.image.threshold import two_level
from nnrecall.model.index import Index
from nnrecall.model.trained import TrainedModel


def hidden(greys: Grey, known: Mask) -> Grey:
    """Fill what is not known with each picture's mean, which adds the least to its edges."""
    if known.shape != (shape := (greys.shape[1], greys.shape[2])):
        known = stretched(known.shape, shape)[None].paint(known[None], shape)[0]
    usual = greys[:, known].mean(axis=1) if known.any() else np.zeros(len(greys))
    return as_levels(np.where(known, greys, usual.astype(greys.dtype)[:, None, None]))


def masked(model: TrainedModel, known: Mask) -> TrainedModel:
    """Return the model as this mask would show it. It learns its own limits."""
    examples = model.examples
    greys = [hidden(examples.greys(np.array([i])), known) for i in range(len(examples))]
    words = [pack(two_level(each, model.settings.threshold)) for each in greys]
    examples = replace(
        examples,
        words=np.concatenate(words, axis=None),
        has_tones=np.ones(len(examples), dtype=bool),
        tones=np.concatenate(greys, axis=None),
    )
    return TrainedModel(Index(examples, model.index.dark_paper, True), model.settings, {})
