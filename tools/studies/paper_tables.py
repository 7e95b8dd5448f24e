#!/usr/bin/env python3
"""Trains and scores Social Anchors and its baselines, and prints the paper's four tables as Markdown.

The published figures are those of Kothari, Sifringer and Alahi, CVPR 2021.
"""

import argparse
import re
from dataclasses import dataclass
from pathlib import Path

from runs import (
    Arguments,
    Result,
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

QUICK_SCENES = 90_000
# At a constant rate, a short run's score is mostly the noise of its last steps.
QUICK_SETTINGS = ["embed=64", "pool=128", "hidden=128", "cosine=true"]
UNTRAINED = ["cv", "kalman", "orca"]


@dataclass(frozen=True)
class Row:
    """`synthetic` and `real` are as published: ADE/FDE, Col-I, and any Top-3 ADE/FDE."""

    title: str
    name: str
    synthetic: str = ""
    real: str = ""

    def options(self, quick: bool = False) -> Arguments:
        if self.name in ("paper", "default"):
            return ["--recipe", self.name]
        if self.name == "s-lstm" and quick:  # it runs everyone's LSTM, so whole scenes cost as much as all other rows
            return ["--model", self.name, "--set", "neighbours=15"]
        model = self.name.removesuffix("-normalised")
        return ["--model", model, *(["--normalise"] if model != self.name else [])]


ROWS = [
    Row("constant velocity", "cv"),
    Row("Kalman", "kalman"),
    Row("ORCA", "orca"),
    Row("choice model", "choice"),
    Row("LSTM", "lstm"),
    Row("D-LSTM", "d-lstm", "", "0.57/1.24 5.5"),
    Row("D-LSTM (N)", "d-lstm-normalised", "", "0.62/1.32 4.5"),
    Row("NN-LSTM", "nn-lstm", "0.25/0.50 1.24", "0.58/1.24 7.5"),
    Row("NN-LSTM (N)", "nn-lstm-normalised", "0.20/0.43 0.1", "0.63/1.36 5.9"),
    Row("S-LSTM", "s-lstm", "0.25/0.50 1.2", "0.57/1.24 5.5"),
    Row("WTA", "wta", "0.28/0.54 4.8 0.22/0.42", "0.65/1.46 5.1 0.49/1.05"),
    Row("WTA (N)", "wta-normalised", "0.22/0.45 0.6 0.17/0.35", "0.63/1.38 4.4 0.54/1.15"),
    Row("SGAN", "sgan", "0.27/0.54 5.1 0.22/0.43", "0.66/1.45 5.9 0.51/1.08"),
    Row("SGAN (N)", "sgan-normalised", "0.24/0.50 1.4 0.19/0.37", "0.64/1.38 4.0 0.51/1.07"),
    Row("CVAE", "cvae", "0.26/0.52 1.9 0.23/0.47", "0.60/1.28 5.7 0.55/1.20"),
    Row("CVAE (N)", "cvae-normalised", "0.23/0.47 0.5 0.22/0.45", "0.62/1.34 4.2 0.58/1.23"),
    Row("MinK", "mink", "0.34/0.72 5.2 0.22/0.42", "0.68/1.48 8.4 0.59/1.25"),
    Row("Social Anchors, `paper`", "paper", "0.22/0.45 0.4 0.19/0.38", "0.62/1.32 4.2 0.58/1.24"),
    Row("Social Anchors, `default`", "default"),
]
MODELS = [row for row in ROWS if not row.name.startswith(("d-lstm", "nn-lstm")) and "normalised" not in row.name]
NORMALISATION = [row for row in ROWS if row.name.startswith(("d-lstm", "nn-lstm", "wta", "sgan", "cvae"))]
TABLES = [
    ("Table 1: synthetic scenes", "synthetic", MODELS),
    ("Table 2: real scenes", "real", MODELS),
    ("Table 3: direction normalisation, synthetic scenes", "synthetic", NORMALISATION),
    ("Table 4: direction normalisation, real scenes", "real", NORMALISATION),
]
HEADER = ["model", "ADE / FDE", "published", "Col-I", "published", "Top-3", "published", "scenes seen", "seed"]


def simulated(study: Study, scenes: int, seed: int) -> Path:
    store = study.folder / f"orca-{scenes}-{seed}.h5"
    if not store.exists():
        study.sanchor("simulate", ["simulate", "-o", store, "--scenes", scenes, "--seed", seed])
    return store


def data_of(kind: str, study: Study, options: argparse.Namespace) -> tuple[Path, Path]:
    """What to train on, and what to score."""
    if kind == "synthetic":
        return simulated(study, options.simulate, 1), simulated(study, max(1, options.simulate // 10), 2)
    train, test = options.data / "trajnet/train", options.data / "trajnet/test"
    if not (train.is_dir() and test.is_dir()):
        raise StudyError(f"{options.data} needs the folders trajnet/train and trajnet/test")
    return train, test


def runs_on(kind: str, rows: list[Row], study: Study, options: argparse.Namespace) -> list[Run]:
    train, test = data_of(kind, study, options)
    settings = []
    if options.quick:
        settings = [*QUICK_SETTINGS, f"epochs={study.epochs_for(options.quick, kind, [train])}"]
    shared = [train, *training(options, settings)]
    return [
        Run(f"{kind}-{row.name}", [test, *row.options()])
        if row.name in UNTRAINED
        else Run(f"{kind}-{row.name}", [test], [*row.options(bool(options.quick)), *shared])
        for row in rows
    ]


def cells(row: Row, kind: str, result: Result) -> list[str]:
    published = [figure.replace("/", " / ") for figure in getattr(row, kind).split()] + [""] * 3
    ours = [
        figures(result.scores, "ade", "fde"),
        figures(result.scores, "col_i", decimals=1),
        figures(result.scores, "top3_ade", "top3_fde"),
    ]
    budget = [f"{result.scenes_seen:,}", str(result.recipe["seed"])] if result.notes else ["", ""]
    return [row.title, *(cell for pair in zip(ours, published, strict=False) for cell in pair), *budget]


def report(study: Study, options: argparse.Namespace) -> str:
    runs: list[Run] = []
    for kind in ("real", "synthetic") if options.data else ("synthetic",):
        if rows := [row for row in ROWS if options.only.search(f"{kind}-{row.name}")]:
            runs += runs_on(kind, rows, study, options)
    if not runs:
        raise StudyError(f"--only {options.only.pattern} matches no row; they have names such as synthetic-lstm")
    results = {run.name: result for run, result in zip(runs, study.results(runs), strict=True)}
    tables = []
    for title, kind, rows in TABLES:
        if lines := [cells(row, kind, results[name]) for row in rows if (name := f"{kind}-{row.name}") in results]:
            tables.append(f"## {title}\n\n{markdown_table(HEADER, lines)}")
    return "\n".join(tables)


def pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(str(error)) from error


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", help="holds trajnet/; without it, only the synthetic tables")
    parser.add_argument(
        "--quick",
        action="store_const",
        const=QUICK_SCENES,
        help=f"compact widths, a falling rate, and the whole epochs nearest to {QUICK_SCENES:,} training scenes seen",
    )
    parser.add_argument("--budget", dest="quick", type=positive, metavar="SCENES", help="as --quick, with this many")
    declare_training(parser)
    parser.add_argument("--simulate", type=positive, default=50_000, metavar="SCENES", help="to train on (50,000)")
    parser.add_argument("--only", type=pattern, default="", metavar="REGEX", help="rows by name, such as real-wta")
    run_study(parser, report)
