"""Times sanchor and its peers one after the other on this machine, prints the ratios and draws the chart.

python tools/yardstick/compare.py [--sizes compact] [--workloads latency batch] [--chart docs/images/speed.svg]
"""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import matplotlib.pyplot as plt

from peers import SIZES, WORKLOADS, declare_shape, shaped

HERE = Path(__file__).resolve().parent
RUNNERS = {"sanchor": ("sanchor", "#0072b2"), "torch-graph": ("torch.compile", "#e69f00"), "jax": ("JAX", "#999999")}
Case = tuple[str, str]  # size, workload
Times = dict[Case, dict[str, float]]  # milliseconds, by runner


def measure(args: argparse.Namespace) -> tuple[str, Times]:
    command, sizes, workloads = args.sanchor, args.sizes, args.workloads
    shape = [f"--{name}={count}" for name in ("scenes", "people") if (count := getattr(args, name))]
    ours = json.loads(
        subprocess.check_output([command, "bench", "--json", *workloads, *shape, *(f"--size={s}" for s in sizes)])
    )
    times: Times = {(row["size"], row["name"]): {"sanchor": row["median_ms"]} for row in ours["results"]}
    # On a GPU machine the peers compile side by side; on a small one that would exhaust their patience.
    groups = [[workload] for workload in workloads] if ours["device"].startswith("cpu") else [workloads]
    for group in groups:
        with tempfile.NamedTemporaryFile("r") as results:
            options = ["--sizes", *sizes, "--workloads", *group, "--peers", "torch-graph", "jax", "--patience", "900"]
            subprocess.run(
                [sys.executable, HERE / "peers.py", *options, *shape, "--json", results.name],
                check=True,
                stdout=sys.stderr,
            )
            for row in json.load(results):
                times[row["size"], row["workload"]][row["peer"]] = row["ms"]
    return ours["device"], times


def ratio(times: dict[str, float]) -> float:
    """The best peer's time over ours; NaN if no peer ran."""
    return min((ms for runner, ms in times.items() if runner != "sanchor"), default=float("nan")) / times["sanchor"]


def rounded(ms: float) -> str:
    return f"{ms:.3g}" if ms < 100 else f"{ms:,.0f}"


def print_table(device: str, times: Times) -> None:
    print(f"Median milliseconds on {device}\n")
    print("| size | workload |", " | ".join(name for name, _ in RUNNERS.values()), "| ratio |")
    print("|---" * (len(RUNNERS) + 3) + "|")
    for (size, workload), row in times.items():
        cells = " | ".join(rounded(row[runner]) if runner in row else "failed" for runner in RUNNERS)
        print(f"| {size} | `{workload}` | {cells} | {ratio(row):.1f}x |")


def draw_chart(args: argparse.Namespace, device: str, times: Times) -> None:
    path = args.chart
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "sanchor", "font.size": 9})
    figure, panels = plt.subplots(len(times), squeeze=False, figsize=(7, 0.4 + 0.95 * len(times)), layout="constrained")
    for (panel,), ((size, workload), row) in zip(panels, times.items(), strict=True):
        names, colours = zip(*(RUNNERS[runner] for runner in row), strict=True)
        panel.bar_label(panel.barh(names, list(row.values()), color=colours), fmt=lambda ms: f" {rounded(ms)} ms")
        job, scenes, people = shaped(workload, args)
        panel.set_title(f"{job} {scenes:,} x {people} people, {size} size: {ratio(row):.1f}x", loc="left", fontsize=9)
        panel.set(xticks=[], xlim=(0, 1.15 * max(row.values())))
        panel.invert_yaxis()
        panel.spines[["top", "right", "bottom"]].set_visible(False)
    figure.suptitle(f"Median time on {device}; shorter is better", fontsize=10)
    figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for option, choices in (("--sizes", SIZES), ("--workloads", WORKLOADS)):
        parser.add_argument(option, nargs="+", choices=list(choices), default=list(choices))
    declare_shape(parser)
    parser.add_argument("--sanchor", type=Path, default=HERE.parent.parent / "build/release/sanchor")
    parser.add_argument("--chart", type=Path, help="draw the times into this .svg or .png file")
    args = parser.parse_args()
    device, times = measure(args)
    print_table(device, times)
    if args.chart:
        draw_chart(args, device, times)


if __name__ == "__main__":
    main()
