"""The trained networks beside scikit-learn and MiniSom, and the pairing net beside the optimum.

Both sides of a race get as many threads, and their input in the form that suits them best.
"""

import warnings
from functools import cache, partial

import networkx as nx
import numpy as np
from minisom import MiniSom
from sklearn import linear_model
from sklearn.neural_network import MLPClassifier

import nnrecall
from benchmarks import data
from benchmarks.data import data_set
from benchmarks.timing import Race, best_of, cores
from nnrecall.arrays import bipolar
from nnrecall.engines import Kohonen, Mlp, Perceptron
from nnrecall.engines.pairing import pair_up

RUNS = 3
TARGET, MOST_EPOCHS = 0.975, 15
# The most promising of the settings tried on a hold-out of the training split.
PEER_MLPS = [
    {"solver": "sgd", "learning_rate_init": 0.1},
    {"solver": "sgd", "learning_rate_init": 0.2},
    {"solver": "adam", "learning_rate_init": 0.002},
]


@cache
def mnist(split: str) -> tuple[np.ndarray, np.ndarray]:
    """Return thresholded pixels as rows of +1 and -1, and their digits."""
    arrays = data_set("mnist/mnist")
    return bipolar(arrays[f"{split}_x"].reshape(-1, 784) < 128), arrays[f"{split}_y"]


def ink(split: str) -> tuple[np.ndarray, np.ndarray]:
    """Return the same pixels as 0 and 1, on which scikit-learn's net learns sooner."""
    rows, digits = mnist(split)
    return (rows < 0).astype(np.float32), digits


def timed(work, threads=1):
    with cores(threads), warnings.catch_warnings(action="ignore"):
        work()  # loads or compiles the kernels
        return best_of(RUNS, work)


def perceptron(epochs: int = 10):
    rows, digits = mnist("train")
    for threads in 1, 2:
        peer = linear_model.Perceptron(max_iter=epochs, tol=None, random_state=0, n_jobs=threads)
        ours_seconds, ours = timed(partial(Perceptron(epochs=epochs).fit, rows, digits), threads)
        peer_seconds, _ = timed(partial(peer.fit, rows.astype(np.float32), digits), threads)
        qualities = (f"{net.score(*mnist('test')):.2%} right" for net in (ours, peer))
        work = f"`Perceptron.fit`, MNIST pixels, {epochs} epochs, {threads} thread(s)"
        yield Race(work, "scikit-learn", ours_seconds, peer_seconds, *qualities)


def mlp() -> Race:
    """Time each net over the fewest epochs that reach the target, and take the peer's best."""
    ours = _time_to_target(lambda epochs: Mlp(epochs=epochs), mnist)
    peers = [_time_to_target(partial(_peer_mlp, settings), ink) for settings in PEER_MLPS]
    (ours_seconds, ours_quality), (peer_seconds, peer_quality) = ours, min(peers)
    work = f"`Mlp.fit`, MNIST pixels, time to {TARGET:.1%}"
    return Race(work, "scikit-learn", ours_seconds, peer_seconds, ours_quality, peer_quality)


def _peer_mlp(settings: dict, epochs: int) -> MLPClassifier:
    return MLPClassifier(hidden_layer_sizes=256, max_iter=epochs, random_state=0, **settings)


def _time_to_target(net_for, data) -> tuple[float, str]:
    train, test = data("train"), data("test")
    for epochs in range(1, MOST_EPOCHS + 1):
        net = net_for(epochs)
        with cores(1), warnings.catch_warnings(action="ignore"):
            accuracy = net.fit(*train).score(*test)
        if accuracy >= TARGET:
            seconds, _ = timed(partial(net.fit, *train))
            return seconds, f"{accuracy:.2%} right after {epochs} epochs"
    return np.inf, f"short of the target after {MOST_EPOCHS} epochs"


def kohonen():
    """Our time includes measuring the finished map; MiniSom's does not."""
    return map(_kohonen, (60_000, 5_000, 1_000))


def _kohonen(steps: int) -> Race:
    rows, _ = mnist("train")
    floats = rows.astype(np.float64)

    def fit_peer() -> MiniSom:
        som = MiniSom(10, 10, rows.shape[1], random_seed=0)
        som.random_weights_init(floats)
        som.train(floats, steps, random_order=True)
        return som

    ours_seconds, ours = timed(partial(Kohonen(steps=steps).fit, rows))
    peer_seconds, peer = timed(fit_peer)
    errors = "quantisation error {:.2f}, topographic {:.2f}".format
    return Race(
        f"`Kohonen.fit`, 10 x 10 x 784, {steps:,} steps",
        "MiniSom",
        ours_seconds,
        peer_seconds,
        errors(ours.quantisation_error_, ours.topographic_error_),
        errors(peer.quantization_error(floats), peer.topographic_error(floats)),
    )


def growth():
    """Whole calls at one size and at ten times it, on both cores."""
    digits = data_set("mnist/mnist")

    def evaluating(count):
        model = nnrecall.train(digits["train_x"][:count], digits["train_y"][:count])
        return partial(model.evaluate, engines="mlp")

    def training(count):
        return partial(
            nnrecall.train, data.chinese_characters(count), range(count), engines="perceptron"
        )

    works = [
        ("`evaluate -e mlp`, 100 examples", evaluating, 100),
        ("`train -e perceptron`, 500 classes of one example", training, 500),
    ]
    for work, job, count in works:
        one, ten = (best_of(1, job(each))[0] for each in (count, 10 * count))
        yield {"Work, at 1x": work, "Time": f"{one:.1f} s", "At 10x": f"{ten:.1f} s"}


def pairing(instances: int = 50):
    """Random points in the unit square, beside NetworkX's optimum."""
    for count in 10, 20, 40:
        excesses, seconds = [], 0.0
        for points in np.random.default_rng(count).random((instances, count, 2)):
            distances = np.linalg.norm(points[:, None] - points, axis=2)
            taken, found = best_of(1, partial(pair_up, distances))
            seconds += taken
            if found is not None:
                best = nx.min_weight_matching(nx.from_numpy_array(distances))
                cost, least = (sum(distances[pair] for pair in each) for each in (found, best))
                excesses.append(max(cost / least - 1, 0))
        yield {
            "Points": count,
            "Valid": f"{len(excesses) / instances:.0%}",
            "Mean cost above the optimum": f"{np.mean(excesses):.2%}",
            "Time": f"{seconds / instances:.2f} s",
        }
