"""The studies that leave recordings out, on a few made-up ones."""

import json

import numpy as np
import pytest
from made_up import TINY_WIDTHS, read_model, street

TINY = [*TINY_WIDTHS, "--set", "epochs=1"]
ETHUCY = "biwi_eth biwi_hotel students001 students003 crowds_zara01 crowds_zara02 crowds_zara03 uni_examples".split()  # noqa: SIM905


@pytest.fixture
def study(run_study):
    def run(script, *options, code=0):
        result = run_study(script, *options, *TINY, code=code)
        rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in result.stdout.splitlines()[2:]]
        return result.stderr if code else {cells[0]: cells[1:] for cells in rows}

    return run


def test_each_recording_is_scored_by_a_model_that_never_saw_it(sanchor, study, tmp_path):
    files = [street(tmp_path / f"{name}.ndjson", people=6, seed=seed) for seed, name in enumerate("abc")]
    table = study("leave_one_out.py", *files)
    assert list(table) == ["a", "b", "c"]

    alone = tmp_path / "alone.safetensors"
    sanchor("train", files[0], files[2], "-o", alone, *TINY, "--device", "cpu")
    ours, cv = (
        json.loads(sanchor("evaluate", files[1], *model, "--json", "--device", "cpu").stdout)
        for model in (["--weights", alone], ["--model", "cv"])
    )
    assert table["b"][1:4] == [
        *(f"{scores['ade']:.3f} / {scores['fde']:.3f}" for scores in (cv, ours)),
        f"{100 * (cv['ade'] - ours['ade']) / cv['ade']:.1f}%",
    ]
    assert "two or more files" in study("leave_one_out.py", files[0], files[0], code=1)


def test_the_ethucy_folds_keep_their_test_recordings_out_of_training(study, tmp_path):
    random = np.random.default_rng(0)
    people = {name: 2**index for index, name in enumerate(ETHUCY)}  # so that a count of scenes names its recordings
    for name, count in people.items():
        paths = random.normal([0.4, 0], 0.05, (count, 20, 2)).cumsum(1)
        rows = (
            f"{10 * (30 * p + f)}\t{p}\t{x:.2f}\t{y:.2f}\n" for p in range(count) for f, (x, y) in enumerate(paths[p])
        )
        (tmp_path / f"{name}.txt").write_text("".join(rows))
    table = study("ethucy.py", tmp_path)

    assert [cells[0] for cells in table.values()] == ["1", "2", "12", "16", "32", ""]
    for fold, held_out in ("eth", 1), ("univ", 12):
        (weights,) = (tmp_path / "work").glob(f"{fold}-*.safetensors")
        validated = sum(count // 10 for count in people.values() if not count & held_out)
        assert int(read_model(weights)[0]["training_scenes"]) == 255 - held_out - validated
    one_guess, best = (np.array([cells[column].split(" / ") for cells in table.values()], float) for column in (2, 3))
    assert one_guess[-1] == pytest.approx(one_guess[:-1].mean(0), abs=1e-3)
    assert (best <= one_guess).all() and (best < one_guess).any()

    (tmp_path / "uni_examples.txt").unlink()
    assert "lacks uni_examples.txt" in study("ethucy.py", tmp_path, code=1)
