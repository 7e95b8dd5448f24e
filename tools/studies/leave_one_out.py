#!/usr/bin/env python3
"""Leaves out each recording in turn, trains on the rest, and prints its scores beside constant velocity's."""

import argparse
from pathlib import Path

from runs import Result, Run, Study, StudyError, declare_training, figures, markdown_table, run_study, training

HEADER = ["left out", "scenes", "constant velocity", "ADE / FDE", "ADE under it by", "Col-I", "scenes seen", "seed"]


def cells(name: str, cv: Result, ours: Result) -> list[str]:
    scored = cv.scores["ade"] and ours.scores["ade"] is not None
    return [
        name,
        f"{ours.scores['scenes']:,}",
        figures(cv.scores, "ade", "fde"),
        figures(ours.scores, "ade", "fde"),
        f"{1 - ours.scores['ade'] / cv.scores['ade']:.1%}" if scored else "",
        figures(ours.scores, "col_i", decimals=1),
        f"{ours.scenes_seen:,}",
        str(ours.recipe["seed"]),
    ]


def report(study: Study, options: argparse.Namespace) -> str:
    files: list[Path] = options.files
    if len(files) < 2 or len({file.stem for file in files}) < len(files):
        raise StudyError("name two or more files, each with a name of its own")
    runs = []
    for file in files:
        # Not --hold-out, which would pick the epoch by the recording that is then scored.
        train = [*(other for other in files if other != file), *training(options)]
        runs += [Run(f"{file.stem}-cv", [file, "--model", "cv"]), Run(f"without-{file.stem}", [file], train)]
    results = study.results(runs)
    return markdown_table(HEADER, map(cells, (file.stem for file in files), results[::2], results[1::2]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+", help="a recording each: ndjson files or stores")
    declare_training(parser)
    run_study(parser, report)
