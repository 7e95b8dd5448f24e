#!/usr/bin/env python3
"""Trains and scores Social Anchors on the five leave-one-out folds of ETH/UCY, and prints the table as Markdown."""

import argparse
from pathlib import Path
from statistics import fmean

from runs import (
    Arguments,
    Run,
    Study,
    StudyError,
    declare_training,
    figures,
    markdown_table,
    positive,
    run_study,
    training,
)

FOLDS = {
    "eth": ["biwi_eth"],
    "hotel": ["biwi_hotel"],
    "univ": ["students001", "students003"],
    "zara1": ["crowds_zara01"],
    "zara2": ["crowds_zara02"],
}
ALWAYS_TRAINED_ON = ["crowds_zara03", "uni_examples"]
READING: Arguments = ["--protocol", "ethucy", "--fps", 25]
TWENTY_MODES = ["modes=20", "sampled_neighbours=1"]
PAIRS = [("cv_ade", "cv_fde"), ("ade", "fde"), ("best_of_ade", "best_of_fde")]
HEADER = ["fold", "scenes", "constant velocity", "one guess", "best of 20", "scenes seen", "seed"]


def report(study: Study, options: argparse.Namespace) -> str:
    names = [name for fold in FOLDS.values() for name in fold] + ALWAYS_TRAINED_ON
    files: dict[str, Path] = {name: options.data / f"{name}.txt" for name in names}
    if missing := [file.name for file in files.values() if not file.is_file()]:
        raise StudyError(f"{options.data} lacks {', '.join(missing)}")
    runs = []
    for fold, held_out in FOLDS.items():
        test = [*(files[name] for name in held_out), *READING]
        train = [*(files[name] for name in names if name not in held_out), *READING]
        budget = [f"epochs={study.epochs_for(options.budget, fold, train)}"] if options.budget else []
        runs += [
            Run(f"{fold}-cv", [*test, "--model", "cv"]),
            Run(fold, test, [*train, *training(options, TWENTY_MODES + budget)]),
        ]
    results = study.results(runs)

    rows, scores = [], []
    for fold, cv, ours in zip(FOLDS, results[::2], results[1::2], strict=True):
        scores.append(ours.scores | {"cv_ade": cv.scores["ade"], "cv_fde": cv.scores["fde"]})
        spent = [f"{ours.scenes_seen:,}", str(ours.recipe["seed"])]
        rows.append([fold, f"{ours.scores['scenes']:,}", *(figures(scores[-1], *pair) for pair in PAIRS), *spent])
    mean = {key: fmean(fold[key] for fold in scores) for pair in PAIRS for key in pair}
    return markdown_table(HEADER, [*rows, ["mean", "", *(figures(mean, *pair) for pair in PAIRS), "", ""]])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the eight recordings, in the Social-GAN form")
    parser.add_argument("--budget", type=positive, metavar="SCENES", help="seen in each fold, in whole epochs")
    declare_training(parser)
    run_study(parser, report)
