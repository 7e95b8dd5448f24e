"""What the studies share: training and scoring through the `sanchor` command, keeping the results, and tables."""

import argparse
import functools
import hashlib
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

Arguments = Sequence[str | int | float | Path]  # a Path is an input, whose contents decide whether a result still holds


class StudyError(Exception):
    pass


@dataclass(frozen=True)
class Run:
    """The arguments of `sanchor evaluate`, and of any `sanchor train` whose weights it scores.

    Runs with the same name and training share their weights.
    """

    name: str
    evaluate: Arguments
    train: Arguments = ()


@dataclass(frozen=True)
class Result:
    scores: dict[str, Any]  # what `evaluate --json` prints
    notes: dict[str, str]  # of the weights file; empty if nothing was trained

    @property
    def recipe(self) -> dict[str, Any]:
        return dict(json.loads(self.notes["recipe"]))

    @property
    def scenes_seen(self) -> int:
        return int(self.notes["training_scenes"]) * int(self.recipe["epochs"])


@functools.cache
def contents_digest(path: Path) -> str:
    if path.is_dir():
        return digest([part for file in sorted(path.iterdir()) for part in (file.name, file)])
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest(arguments: Arguments) -> str:
    parts = [contents_digest(part) if isinstance(part, Path) else str(part) for part in arguments]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:10]


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("it must be 1 or more")
    return int(text)


def declare_training(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seed", type=int, default=0, help="of every training (0)")
    parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE", help="for every training")


def training(options: argparse.Namespace, first: Sequence[str] = ()) -> Arguments:
    """What those options give `sanchor train`. They override the settings in `first`."""
    return ["--seed", options.seed, *(word for each in (*first, *options.set) for word in ("--set", each))]


class Study:
    """Carries out runs in a work folder. It resumes unfinished ones, and does not repeat finished ones."""

    @staticmethod
    def declare(parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--work", type=Path, required=True, help="the folder for weights, logs and results")
        parser.add_argument("--sanchor", default="sanchor", help="the command (the one on the PATH)")
        parser.add_argument("--device", choices=["auto", "cpu", "cuda"], default="auto")
        parser.add_argument("--jobs", type=positive, default=1, help="runs side by side (1)")
        parser.add_argument("--threads", type=positive, help="for each run (an equal share of the cores)")

    def __init__(self, options: argparse.Namespace) -> None:
        found = shutil.which(options.sanchor)
        if not found:
            raise StudyError(f"there is no command {options.sanchor}; name it with --sanchor")
        self.command = Path(found).absolute()
        self.folder: Path = options.work
        self.jobs: int = options.jobs
        threads = options.threads or max(1, len(os.sched_getaffinity(0)) // self.jobs)
        self.device: Arguments = ["--device", options.device, "--threads", threads]
        self.folder.mkdir(parents=True, exist_ok=True)

    def sanchor(self, name: str, arguments: Arguments) -> str:
        """Runs the command and returns its output. What it says meanwhile goes to the log of this name."""
        log = self.folder / f"{name}.log"
        with log.open("a") as said:
            command = [str(part) for part in (self.command, *arguments, *self.device)]
            done = subprocess.run(command, stdout=subprocess.PIPE, stderr=said, text=True, check=False)
        if done.returncode != 0:
            last = "".join(log.read_text(errors="replace").splitlines()[-1:])
            raise StudyError(f"{name}: sanchor {arguments[0]} ended with {done.returncode}: {last} (see {log})")
        return done.stdout

    def weights_of(self, run: Run) -> Path:
        return self.folder / f"{run.name}-{digest(run.train)}.safetensors"

    def train(self, run: Run) -> dict[str, str]:
        """Returns the weights' notes."""
        weights = self.weights_of(run)
        if not weights.exists():
            print(f"{run.name}: training", file=sys.stderr)
        self.sanchor(run.name, ["train", *run.train, "-o", weights, "--resume"])
        return dict(json.loads(self.sanchor(run.name, ["info", weights, "--json"]))["notes"])

    def epochs_for(self, scenes: int, name: str, data: Arguments) -> int:
        """The whole epochs of this data that come nearest to so many training scenes seen."""
        # The cheapest training says how many scenes validation leaves for an epoch.
        notes = self.train(Run(f"{name}-epoch", [], [*data, "--model", "choice", "--epochs", 1]))
        return max(1, round(scenes / int(notes["training_scenes"])))

    def result(self, run: Run) -> Result:
        # Another build scores again. It keeps the weights, which `--resume` refuses if their recipe has changed.
        kept = self.folder / f"{run.name}-{digest([self.command, digest(run.train), *run.evaluate])}.json"
        if kept.exists():
            return Result(**json.loads(kept.read_text()))
        notes = self.train(run) if run.train else {}
        model: Arguments = ["--weights", self.weights_of(run)] if run.train else []
        result = Result(json.loads(self.sanchor(run.name, ["evaluate", *run.evaluate, *model, "--json"])), notes)
        partial = kept.with_suffix(".partial")
        partial.write_text(json.dumps(asdict(result)))
        partial.replace(kept)
        print(f"{run.name}: ADE / FDE {figures(result.scores, 'ade', 'fde')}", file=sys.stderr)
        return result

    def results(self, runs: Sequence[Run]) -> list[Result]:
        """In the order of `runs`. A failure stops no other run, and is raised once they have ended."""

        def in_turn(name: str) -> dict[int, Result]:
            return {index: self.result(run) for index, run in enumerate(runs) if run.name == name}

        pool = ThreadPoolExecutor(self.jobs)
        try:
            tasks = [pool.submit(in_turn, name) for name in dict.fromkeys(run.name for run in runs)]
            failures = [str(error) for task in tasks if isinstance(error := task.exception(), StudyError)]
        finally:
            pool.shutdown(cancel_futures=True)
        if failures:
            raise StudyError("\n".join(failures))
        results = {index: result for task in tasks for index, result in task.result().items()}
        return [results[index] for index in range(len(runs))]


def figures(scores: dict[str, Any], *keys: str, decimals: int = 3) -> str:
    """Such as "0.512 / 1.085". Empty if any is null."""
    values = [scores[key] for key in keys]
    return "" if None in values else " / ".join(f"{value:.{decimals}f}" for value in values)


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(cells)} |" for cells in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]]) + "\n"


def run_study(parser: argparse.ArgumentParser, report: Callable[[Study, argparse.Namespace], str]) -> None:
    """Adds the shared options, and prints what `report` returns."""
    Study.declare(parser)
    options = parser.parse_args()
    try:
        print(report(Study(options), options), end="")
    except (StudyError, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        print("stopped; the same command continues", file=sys.stderr)
        sys.exit(130)
