"""Random choices, in the words in which the drawings need them."""

import math
import random

import cv2
import numpy as np


class Chance(random.Random):
    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self.arrays = np.random.default_rng(seed)

    def happens(self, share: float) -> bool:
        return self.random() < share

    def scale(self, least: float, most: float) -> float:
        """Draw a number that is as likely to be halved as doubled."""
        return math.exp(self.uniform(math.log(least), math.log(most)))

    def mostly_small(self, most: float) -> float:
        return most * self.random() ** 2

    def about_zero(self, most: float) -> float:
        return self.mostly_small(most) * self.choice([-1, 1])

    def clouds(self, shape: tuple[int, ...], size: float) -> np.ndarray:
        """Return smooth noise with a spread of about 1, whose features have about this size."""
        coarse = [int(side / (size * self.scale(0.5, 2))) + 2 for side in shape[:2]]
        noise = self.arrays.standard_normal(coarse, dtype=np.float32)
        return cv2.resize(noise, shape[1::-1], interpolation=cv2.INTER_CUBIC)
