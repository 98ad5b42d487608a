"""Hamming search beside faiss, and restoration beside NumPy and a Hopfield package."""

import json
import os
import subprocess
import sys
from functools import partial

import faiss
import hopfieldnetwork
import numpy as np

from benchmarks import data
from benchmarks.timing import Race, best_of, cores
from nnrecall.arrays import bipolar
from nnrecall.engines import Hamming, Hopfield

PATTERNS, QUERIES, CUES = 60_000, 5_000, 1_000
AVX2 = {
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "+avx2,+popcnt,+bmi2,+fma",
    "FAISS_OPT_LEVEL": "avx2",
    "FAISS_SIMD_LEVEL": "AVX2",
}


def hamming():
    """Both sides use every core. faiss is given packed bits, and asked for one neighbour."""
    for bits in (256, 512, 1024, 2048):
        random = np.random.default_rng(bits)
        stored, asked = (
            random.integers(0, 256, (n, bits // 8), np.uint8) for n in (PATTERNS, QUERIES)
        )
        classes = random.integers(0, 1000, PATTERNS)
        peer = faiss.IndexBinaryFlat(bits)
        peer.add(stored)
        X, queries = (bipolar(np.unpackbits(each, axis=1)) for each in (stored, asked))
        ours_seconds, winners = best_of(6, partial(Hamming().fit(X, classes).winners, queries))
        timings = []
        for peer.use_heap in (True, False):
            timings.append(best_of(3, partial(peer.search, asked, 1)))
        peer_seconds, (_, nearest) = min(timings, key=lambda timing: timing[0])
        agree = np.mean([c in w for c, w in zip(classes[nearest[:, 0]], winners, strict=True)])
        ties = np.mean([len(each) > 1 for each in winners])
        work = f"`Hamming.winners`, 60,000 patterns of {bits} bits, 5,000 queries"
        yield Race(
            work, "faiss", ours_seconds, peer_seconds, f"{ties:.0%} ties", f"{agree:.0%} among ours"
        )


def hamming_without_avx512():
    """Both sides choose their instructions as they start, so this takes a process of its own."""
    code = "import json, benchmarks.memories as m; print(json.dumps([*m.hamming()]))"
    output = subprocess.check_output([sys.executable, "-c", code], env=os.environ | AVX2)
    for race in (Race(*each) for each in json.loads(output)):
        yield race._replace(work=f"{race.work.split(' of ')[1].split(',')[0]}, without AVX-512")


def _noisy_glyphs():
    glyphs = data.glyphs("DejaVuSansMono-Bold.ttf")
    originals = glyphs[np.arange(CUES) % len(glyphs)]
    cues = data.flipped(originals, 0.2, np.random.default_rng(0))
    return (bipolar(each).reshape(len(each), -1) for each in (glyphs, cues, originals))


def _exact(states, originals):
    return float((np.sign(states) == originals).all(axis=1).mean())


def dense():
    """One thread each. The peer is what a user would write: the pattern with the best overlap."""
    patterns, cues, originals = _noisy_glyphs()
    floats = patterns.astype(np.float32)
    with cores(1):
        ours = best_of(30, partial(Hopfield().fit(patterns).restore, cues))
        peer = best_of(30, lambda: patterns[(cues @ floats.T).argmax(axis=1)])
    qualities = (f"{_exact(each[1], originals):.1%} exact" for each in (ours, peer))
    work = "`Hopfield.restore`, 62 x 1,024, 1,000 cues with 20% flips"
    return Race(work, "NumPy", ours[0], peer[0], *qualities)


def hebb():
    """One thread each, asynchronous, until nothing changes. Hebb's rule holds no glyph."""
    patterns, cues, originals = _noisy_glyphs()
    with cores(1):
        seconds, states = best_of(5, partial(Hopfield(rule="hebb").fit(patterns).restore, cues))
        peer = hopfieldnetwork.HopfieldNetwork(patterns.shape[1])
        peer.train_pattern(patterns.T.astype(float))

        def recall(cue):
            peer.set_initial_neurons_state(cue.astype(float))
            peer.update_neurons(0, "async", run_max=True)
            return peer.S

        peer_seconds, results = best_of(1, lambda: [recall(cue) for cue in cues])
    qualities = (f"{_exact(each, originals):.1%} exact" for each in (states, results))
    return Race("The same with `hebb`, async", "hopfieldnetwork", seconds, peer_seconds, *qualities)
