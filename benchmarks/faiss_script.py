"""The peer of `classify`: name each picture in a folder by its nearest stored pattern."""

import os
import sys

import faiss
import numpy as np
from PIL import Image


def main(stored, folder):
    with np.load(stored) as arrays:
        patterns, labels = arrays["patterns"], arrays["labels"]
    index = faiss.IndexBinaryFlat(8 * patterns.shape[1])
    index.add(patterns)
    paths = [os.path.join(folder, name) for name in sorted(os.listdir(folder))]
    pictures = np.array([np.asarray(Image.open(path)) for path in paths])
    _, nearest = index.search(np.packbits(pictures.reshape(len(paths), -1) > 127, axis=1), 1)
    sys.stdout.writelines(
        f"{p}\tmatch\t{c}\n" for p, c in zip(paths, labels[nearest[:, 0]], strict=True)
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
