"""The command that writes the paper's tables, on a few made-up scenes."""

import json
import shutil

import pytest
from made_up import TINY_WIDTHS, street


@pytest.fixture
def places(tmp_path):
    for seed, part in enumerate(("train", "test")):
        (tmp_path / "data/trajnet" / part).mkdir(parents=True)
        street(tmp_path / "data/trajnet" / part / "walk.ndjson", people=8, seed=seed)
    return tmp_path / "data"


@pytest.fixture
def study(run_study):
    def run(*options, code=0):
        return run_study("paper_tables.py", "--simulate", 20, "--budget", 40, *TINY_WIDTHS, *options, code=code)

    return run


def tables_in(text):
    """Each as {model: its other cells}."""
    rows = [
        [line.strip("| ").split(" | ") for line in table.strip().splitlines()[4:]] for table in text.split("## ")[1:]
    ]
    return [{cells[0]: cells[1:] for cells in table} for table in rows]


def test_the_tables_hold_the_scores_of_evaluate(sanchor, study, places, tmp_path):
    first = study(places, "--jobs", 2, "--seed", 3)
    synthetic, real, synthetic_normalised, real_normalised = tables_in(first.stdout)
    assert list(synthetic) == list(real) and {"Kalman", "S-LSTM", "MinK", "Social Anchors, `default`"} < set(real)
    assert list(synthetic_normalised) == list(real_normalised) and real_normalised["WTA"] == real["WTA"]
    assert len({cells[6] for cells in real.values() if len(cells) == 8}) == 1  # one budget

    (weights,) = (tmp_path / "work").glob("real-wta-normalised-*.safetensors")
    model = json.loads(sanchor("info", weights, "--json").stdout)
    assert model["config"]["model"] == "wta" and model["config"]["normalise"]
    scores = json.loads(
        sanchor("evaluate", places / "trajnet/test", "--weights", weights, "--json", "--device", "cpu").stdout
    )
    seen = int(model["notes"]["training_scenes"]) * json.loads(model["notes"]["recipe"])["epochs"]
    assert real_normalised["WTA (N)"] == [
        *(f"{scores['ade']:.3f} / {scores['fde']:.3f}", "0.63 / 1.38", f"{scores['col_i']:.1f}", "4.4"),
        *(f"{scores['top3_ade']:.3f} / {scores['top3_fde']:.3f}", "0.54 / 1.15", str(seen), "3"),
    ]
    assert seen == pytest.approx(40, rel=0.3)

    again = study(places, "--seed", 3)
    assert again.stdout == first.stdout and again.stderr == ""


def test_a_kept_row_does_not_outlive_its_settings_or_data(study, places):
    only = [places, "--only", "real-lstm"]
    first = study(*only).stdout
    assert study(*only, "--seed", 1).stdout != first
    shutil.copy(places / "trajnet/train/walk.ndjson", places / "trajnet/test")
    assert study(*only).stdout != first


def test_a_failed_row_stops_no_other(study):
    said = study("--only", "synthetic-(lstm|wta)$", "--set", "modes=2", code=1).stderr
    assert "synthetic-wta: ADE" in said and "error: synthetic-lstm" in said


@pytest.mark.parametrize(
    ("options", "code", "cause"),
    [
        ("nowhere", 1, "needs the folders trajnet/train and trajnet/test"),
        ("--only nothing", 1, "matches no row"),
        ("--only (", 2, "unterminated"),
        ("--sanchor nowhere", 1, "no command nowhere"),
        ("--jobs 0", 2, "1 or more"),
    ],
)
def test_bad_options(study, options, code, cause):
    assert cause in study(*options.split(), code=code).stderr
