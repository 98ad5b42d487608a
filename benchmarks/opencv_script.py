"""What a user would write in place of `nnrecall find SCREEN --pattern PATTERN`."""

import sys

import cv2
import numpy as np


def main():
    screen, pattern = (cv2.imread(path, cv2.IMREAD_GRAYSCALE) for path in sys.argv[1:])
    scores = cv2.matchTemplate(screen, pattern, cv2.TM_CCOEFF_NORMED)
    for y, x in np.argwhere(scores > 0.9):
        print(x, y)


if __name__ == "__main__":
    main()
