"""Train one of the shipped nets anew, on pictures that are drawn from a seed."""

import argparse
from pathlib import Path

import cv2
import torch

from training import displays, pairs, scans
from training.loop import train

COURSES = {course.net.name: course for course in (displays.COURSE, pairs.COURSE, scans.COURSE)}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    parser.add_argument("net", choices=COURSES)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--steps", type=int, help="default: as many as a new net needs")
    parser.add_argument("--output", type=Path, help="default: replace the shipped weights")
    parser.add_argument("--resume", action="store_true", help="go on from the shipped weights")
    options = parser.parse_args()
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    course = COURSES[options.net]
    trained = train(course, options.seed, options.steps or course.steps, options.resume)
    trained.save(options.output or course.net.path, course.net.path if options.resume else None)


if __name__ == "__main__":
    main()
