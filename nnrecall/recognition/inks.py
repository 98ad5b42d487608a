"""A picture with one of its two colours taken as the ink."""

from typing import NamedTuple

import numpy as np

from nnrecall.arrays import Array, Mask
from nnrecall.model.index import Gallery
from nnrecall.recognition.candidates import Question
from nnrecall.vision.ink import despeckle, surrounds


class Readings(NamedTuple):
    """Every picture in the model's polarity, then the doubtful ones as their negatives."""

    picture: Array
    negative: Mask
    skip: Array
    ink: Mask
    clean: Mask
    speckled: Mask

    @classmethod
    def of(cls, gallery: Gallery, question: Question) -> "Readings":
        ink = gallery.to_ink(question.patterns)
        doubtful = ~surrounds(~ink) | gallery.has_tight_crops
        picture = np.concatenate([np.arange(len(ink)), np.flatnonzero(doubtful)])
        negative = np.arange(len(picture)) >= len(ink)
        ink = np.concatenate([ink, ~ink[doubtful]])
        return cls(picture, negative, question.skip[picture], ink, *despeckle(ink))

    @property
    def shape(self) -> tuple[int, int]:
        return self.ink.shape[1], self.ink.shape[2]
