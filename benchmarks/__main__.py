"""Print the tables of docs/benchmarks.md: all, or those named."""

import sys
from argparse import ArgumentParser
from importlib import import_module

from benchmarks.data import MissingInputError
from benchmarks.timing import Race

TABLES = {
    "scans": ["scans.accuracy"],
    "legibility": ["scans.legibility"],
    "restoration": ["accuracy.restoration"],
    "pages": ["restoring.pages"],
    "tones": ["restoring.tones"],
    "recognition": ["accuracy.recognition"],
    "pairs": ["judging.pairs"],
    "boards": ["judging.boards"],
    "shapes": ["shapes.accuracy"],
    "examples": ["few_examples.accuracy"],
    "peers": ["peers.svm"],
    "grouping": ["shapes.grouping"],
    "strangers": ["strangers.strangers"],
    "controls": ["real_finds.screens"],
    "scenes": ["real_finds.scenes"],
    "finding": ["finding.accuracy"],
    "pairing": ["learners.pairing"],
    "lines": ["reading.lines"],
    "browser": ["browser_text.accuracy"],
    "speckles": ["reading.speckled_pages"],
    "cheques": ["reading.cheques"],
    "displays": ["reading.displays"],
    "memories": [
        "memories.hamming",
        "memories.hamming_without_avx512",
        "memories.dense",
        "memories.hebb",
    ],
    "learners": ["learners.perceptron", "learners.mlp", "learners.kohonen"],
    "growth": ["learners.growth"],
    "commands": [
        "commands.many_files",
        "commands.noisy_copies",
        "reading.race",
        "commands.start_up",
    ],
    "search": ["finding.speed", "real_finds.speed"],
    "scanning": ["scans.speed"],
    "denoising": ["restoring.speed"],
    "poses": ["shapes.speed"],
    "screens": ["finding.scaling"],
    "compilation": ["commands.compilation"],
    "scaling": ["commands.scaling"],
}


def rows(benchmarks, shortfalls):
    for benchmark in benchmarks:
        module, function = benchmark.split(".")
        try:
            measured = getattr(import_module(f"benchmarks.{module}"), function)()
            for row in [measured] if isinstance(measured, Race) else measured:
                yield race_row(row) if isinstance(row, Race) else row
        except MissingInputError as missing:
            shortfalls.append(f"{benchmark} was cut short: {missing}")
        except ModuleNotFoundError as missing:
            shortfalls.append(f'{benchmark} was cut short: {missing} (pip install ".[bench]")')


def race_row(race):
    def timed(seconds, quality):
        time = f"{seconds:.2f} s" if seconds >= 0.9995 else f"{seconds * 1000:.3g} ms"
        return f"{time}, {quality}" if quality else time

    ratio = race.peer_seconds / race.ours_seconds
    return {
        "Work": race.work,
        "nnrecall": timed(race.ours_seconds, race.ours_quality),
        "Peer": f"{race.peer}: {timed(race.peer_seconds, race.peer_quality)}",
        "Ratio": f"{float(f'{ratio:.3g}'):g}x as fast"
        if ratio >= 1
        else f"{1 / ratio:.2f}x its time",
    }


def main():
    parser = ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="TABLE", help=", ".join(TABLES))
    names = parser.parse_args().names
    if unknown := set(names) - set(TABLES):
        parser.error(f"no table is named {unknown.pop()}: there are {', '.join(TABLES)}")
    shortfalls = []
    for name in names or TABLES:
        print(f"\n## {name.capitalize()}\n")
        for place, row in enumerate(rows(TABLES[name], shortfalls)):
            if not place:
                print("|", " | ".join(row), "|\n" + "|---" * len(row) + "|")
            print("|", " | ".join(map(str, row.values())), "|", flush=True)
    sys.exit("\n".join(shortfalls) or None)


if __name__ == "__main__":
    main()
