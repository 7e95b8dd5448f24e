"""`predict`, `evaluate` and `simulate`, against the benchmark's own tools where it has them."""

import json
import resource
import signal

import h5py
import numpy as np
import pytest
import trajnetplusplustools as trajnet
from made_up import BUILT_IN, read_csv, straight, street, write_model, write_ndjson

BENCHMARK_KEYS = ["ade", "fde", "col_i", "col_ii", "top3_ade", "top3_fde"]


@pytest.fixture
def walk(tmp_path):
    return street(tmp_path / "walk.ndjson")


@pytest.fixture
def scores(sanchor):
    return lambda *arguments: json.loads(sanchor("evaluate", *arguments, "--json").stdout)


def benchmark_pairs(truth_file, prediction_file):
    """For each scene, the true paths and the predicted ones, primary first, as the benchmark's evaluator takes them."""
    truths = trajnet.Reader(truth_file, scene_type="paths").scenes()
    predictions = trajnet.Reader(prediction_file, scene_type="paths").scenes()
    for (scene, truth), (predicted_scene, predicted) in zip(truths, predictions, strict=True):
        assert predicted_scene == scene
        predicted = [rows for path in predicted if (rows := [row for row in path if row.scene_id == scene])]
        truth = [path for path in truth if path[0].frame < truth[0][9].frame]
        assert {path[0].pedestrian for path in predicted} == {path[0].pedestrian for path in truth}
        yield truth, predicted


def benchmark_scores(truth_file, prediction_file):
    rows = []
    for truth, predicted in benchmark_pairs(truth_file, prediction_file):
        own, *others = ([row for row in path if row.prediction_number == 0] for path in predicted)
        modes = 1 + max(row.prediction_number for row in predicted[0])
        rows.append(
            [
                trajnet.metrics.average_l2(truth[0], own),
                trajnet.metrics.final_l2(truth[0], own),
                100 * any(trajnet.metrics.collision(own, other) for other in others),
                100 * any(trajnet.metrics.collision(own, other) for other in truth[1:]),
                *(trajnet.metrics.topk(predicted[0], truth[0]) if modes >= 3 else []),
            ]
        )
    return dict(zip(BENCHMARK_KEYS, np.mean(rows, 0), strict=False))


@pytest.mark.parametrize("model", [["--model", "cv"], ["--modes", 3]])
def test_the_benchmarks_tools_give_the_same_scores(sanchor, scores, walk, tmp_path, model):
    sanchor("predict", walk, "-o", tmp_path / "out.ndjson", *model)
    theirs = benchmark_scores(walk, tmp_path / "out.ndjson")
    assert theirs["col_ii"] > 0
    assert theirs["col_i"] > 0 or "cv" not in model
    for ours in scores(walk, "--predictions", tmp_path / "out.ndjson"), scores(walk, *model * ("cv" in model)):
        assert {key: ours[key] for key in theirs} == pytest.approx(theirs, abs=1e-9)


def test_nll_is_the_benchmarks(sanchor, scores, tmp_path):
    walk, out = street(tmp_path / "walk.ndjson", people=2), tmp_path / "out.ndjson"
    sanchor("predict", walk, "-o", out, "--samples", 50, "--seed", 3)
    pairs = benchmark_pairs(walk, out)
    theirs = np.mean([trajnet.metrics.nll(predicted[0], truth[0], n_samples=50) for truth, predicted in pairs])
    assert scores(walk, "--predictions", out)["nll"] == pytest.approx(theirs, abs=1e-9)
    assert scores(walk, "--seed", 3)["nll"] == pytest.approx(theirs, abs=1e-9)
    assert scores(walk, "--seed", 4)["nll"] != pytest.approx(theirs, abs=1e-9)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("train/biwi_hotel", [229, 0.5747, 1.1157, 8.7336, 8.2969]),
        ("train/crowds_zara01", [1017, 0.4786, 1.0271, 6.9813, 9.2429]),
        ("test/biwi_eth", [1134, 0.7231, 1.4437, 8.4656, 8.4656]),
        ("test/crowds_uni_examples", [243, 0.6308, 1.3684, 5.3498, 4.9383]),
    ],
)
def test_constant_velocity_on_trajnet(scores, data, name, expected):
    ours = scores(data / f"trajnet/{name}.ndjson", "--model", "cv")
    assert [round(ours[key], 4) for key in ["scenes", *BENCHMARK_KEYS[:4]]] == expected


def test_constant_velocity_on_ethucy(scores, data):
    folds = [["biwi_eth"], ["biwi_hotel"], ["students001", "students003"], ["crowds_zara01"], ["crowds_zara02"]]
    options = ["--model", "cv", "--protocol", "ethucy", "--fps", 25]
    results = [scores(*(data / f"ethucy/{name}.txt" for name in fold), *options) for fold in folds]
    assert np.mean([[result["ade"], result["fde"]] for result in results], 0).round(3).tolist() == [0.534, 1.148]
    assert results[0]["best_of"] == 20
    assert results[0]["best_of_ade"] is None


def test_every_format_is_read_back(sanchor, scores, tmp_path):
    (tmp_path / "data").mkdir()
    for seed in range(2):
        street(tmp_path / f"data/walk{seed}.ndjson", people=6, seed=seed)
    direct = scores(tmp_path / "data")
    assert list(direct["by_file"]) == ["walk0", "walk1"]
    assert sum(s["scenes"] for name, s in direct["by_category"].items() if "/" not in name) == direct["scenes"]
    # CSV has four decimals, which are rounded again to two.
    for name, tolerance in ("out", 1e-9), ("out.h5", 1e-9), ("out.csv", 1e-3):
        sanchor("predict", tmp_path / "data", "-o", tmp_path / name, "--modes", 3)
        read = scores(tmp_path / "data", "--predictions", tmp_path / name)
        assert [read[key] for key in BENCHMARK_KEYS] == pytest.approx(
            [direct[k] for k in BENCHMARK_KEYS], abs=tolerance
        )
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["walk0.ndjson", "walk1.ndjson"]


def test_coverage_and_best_of_follow_from_the_hdf5_file(sanchor, scores, walk, tmp_path):
    sanchor("predict", walk, "-o", tmp_path / "out.h5", "--modes", 3, "--samples", 17)
    with h5py.File(tmp_path / "out.h5") as file:
        out = {name: array[()] for name, array in file["walk"].items()}
    assert out["probabilities"][:, :3].sum(1) == pytest.approx(1, abs=1e-5)
    truths = {scene: xy[9:, 0] for scene, xy in trajnet.Reader(walk).scenes()}
    truth = np.array([truths[scene] for scene in out["scene_ids"]])
    paths, regions = out["paths"][out["scene_tracks"]], out["regions"][out["scene_tracks"], 0]
    miss = (truth - paths[:, 0]) @ [1, 1j] * np.exp(-1j * regions[..., 2])
    inside = np.hypot(miss.real / regions[..., 0], miss.imag / regions[..., 1]) <= 1
    errors = np.linalg.norm(paths.round(2) - truth[:, None], axis=-1)
    ours = scores(walk, "--best-of", 20)
    assert ours["coverage_by_step"] == pytest.approx(100 * inside.mean(0))
    assert ours["error_by_step"] == pytest.approx(errors[:, 0].mean(0))
    assert ours["best_of_ade"] == pytest.approx(errors.mean(2).min(1).mean())
    assert ours["best_of_fde"] == pytest.approx(errors[..., -1].min(1).mean())


def test_nine_samples_in_ten_fall_in_the_region(sanchor, tmp_path):
    def stretch(tensors):
        tensors["summary_bias"][1] = 1

    model = write_model(tmp_path / "model.safetensors", stretch)
    walk = write_ndjson(tmp_path / "walk.ndjson", {1: straight(0, 0, 0.3, 0.4)}, [(1, 0, 20)])
    sanchor("predict", walk, "-o", tmp_path / "out.h5", "--weights", model, "--modes", 1, "--samples", 1000)
    with h5py.File(tmp_path / "out.h5") as file:
        ends, (along, across, angle) = file["walk/paths"][0, :, -1], file["walk/regions"][0, 0, -1]
    assert along / across == pytest.approx(np.e, rel=1e-4)
    miss = (ends[1:] - ends[0]) @ [1, 1j] * np.exp(-1j * angle)
    assert np.mean(np.hypot(miss.real / along, miss.imag / across) <= 1) == pytest.approx(0.9, abs=0.03)


def test_exact_closest_approach_sees_walkers_pass_through_each_other(scores, tmp_path):
    tracks = {1: straight(0, 0, 0.6, 0), 2: straight(3.9, 0.05, -0.6, 0)}
    ours = scores(write_ndjson(tmp_path / "walk.ndjson", tracks, [(1, 0, 20)]), "--model", "cv")
    assert (ours["col_i"], ours["col_i_exact"]) == (0, 100)
    assert ours["closest_approach"] == pytest.approx(0.05)


def test_what_cannot_be_computed_is_null(sanchor, scores, walk, tmp_path):
    ours = scores(walk, "--model", "cv")
    assert [ours[key] for key in ("top3_ade", "top3_fde", "nll", "coverage_by_step")] == [None] * 4
    assert 0 < ours["neighbours_without_forecast"] < ours["neighbours"]

    tracks = {1: straight(0, 0, 0.4, 0, range(9)), 2: straight(4, 0, -0.4, 0, range(9))}
    unseen, out = write_ndjson(tmp_path / "unseen.ndjson", tracks, [(1, 0, 20)]), tmp_path / "out.ndjson"
    ours = scores(unseen, "--model", "cv")
    assert [ours[key] for key in BENCHMARK_KEYS] == [None, None, 100, None, None, None]

    sanchor("predict", unseen, "-o", out, "--model", "cv")
    rows = [json.loads(line) for line in out.read_text().splitlines()]
    for row in rows[13:]:
        row["track"] |= {"x": np.nan, "y": np.nan}
    out.write_text("".join(json.dumps(row) + "\n" for row in rows))
    ours = scores(unseen, "--predictions", out)
    assert (ours["col_i"], ours["col_i_exact"], ours["neighbours_without_forecast"]) == (None, None, 1)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda lines: [*lines[:-1], lines[-1][:30]], "out.ndjson:25: malformed or truncated"),
        (lambda lines: lines[:5] + lines[6:], "has 11 of its 12 future rows"),
        (lambda lines: lines[:1], "no forecast for scene 0"),
        (lambda lines: [*lines, lines[1].replace("0.40", "0.90")], "out.ndjson:26: person 1 already has another"),
        (lambda lines: [line.replace('"x": 0.40', '"x": NaN') for line in lines], "out.ndjson:2: the primary's"),
        (lambda lines: [line.replace('"x": 0.40', '"x": 1e99') for line in lines], "out.ndjson:2: a frame or coord"),
        (lambda lines: [line.replace('"f": 20', '"f": 21') for line in lines], "out.ndjson:13: frame 21 is not"),
        (lambda lines: [line.replace('"scene_id": 0', '"scene_id": 5') for line in lines], "walk has no scene 5"),
    ],
)
def test_a_damaged_prediction_file_is_refused(sanchor, tmp_path, damage, message):
    tracks = {1: straight(0, 0, 0.4, 0), 2: straight(5, 1, -0.4, 0)}
    walk, out = write_ndjson(tmp_path / "walk.ndjson", tracks, [(1, 0, 20)]), tmp_path / "out.ndjson"
    sanchor("predict", walk, "-o", out, "--model", "cv")
    out.write_text("\n".join(damage(out.read_text().splitlines())))
    assert message in sanchor("evaluate", walk, "--predictions", out, code=1).stderr


IDS = ["=1+1", 'a "b", c', "-3", "'@x", "NaN"]


@pytest.fixture
def table(tmp_path):
    """People with awkward ids at 25 frames a second, in centimetres."""
    quoted = ['"' + id.replace('"', '""') + '"' for id in IDS]
    rows = [f"{f},{id},{5 * f},{300 * i}" for f in range(100, 320, 10) for i, id in enumerate(quoted)]
    (tmp_path / "walk.csv").write_text("\n".join(["frame,id,x,y", *rows, "310,new,0,-500\n"]))
    return [tmp_path / "walk.csv", "--fps", 25, "--scale", 0.01]


def test_forecasts_have_the_users_ids_frames_and_coordinates(sanchor, scores, table, tmp_path):
    sanchor("predict", *table, "--last-frame", "--model", "cv", "-o", tmp_path / "out.csv")
    rows = read_csv(tmp_path / "out.csv")
    assert {row["id"] for row in rows} == {"'=1+1", 'a "b", c', "-3", "''@x", "NaN", "new"}
    first = [(row["frame"], float(row["x"]), float(row["y"])) for row in rows if row["id"] == "-3"]
    assert first == [(str(f), 5 * f, 600) for f in range(320, 440, 10)]
    assert {(row["x"], row["y"]) for row in rows if row["id"] == "new"} == {("0.0000", "-500.0000")}
    for name in "out.csv", "out.ndjson", "out.h5":
        sanchor("predict", *table, "--model", "cv", "-o", tmp_path / name)
        ours = scores(*table, "--predictions", tmp_path / name)
        assert (ours["scenes"], ours["col_i"], ours["ade"]) == (5, 0, pytest.approx(0, abs=1e-9))


def test_regions_follow_a_homography(sanchor, tmp_path):
    to_metres = np.array([[0.02, 0.01, 3], [-0.005, 0.04, 1], [0, 0, 1]])
    np.savetxt(tmp_path / "h.txt", to_metres)
    results = []
    for name, matrix, options in ("m", np.eye(3), []), ("px", np.linalg.inv(to_metres), ["--homography", "h.txt"]):
        points = [matrix @ [0.4 * f, 0.2 * f, 1] for f in range(9)]
        rows = "".join(f"{f},1,{x},{y}\n" for f, (x, y, _) in enumerate(points))
        (tmp_path / f"{name}.csv").write_text("frame,id,x,y\n" + rows)
        sanchor("predict", f"{name}.csv", "--fps", 2.5, "--last-frame", "-o", "out.h5", *options, cwd=tmp_path)
        with h5py.File(tmp_path / "out.h5") as file:
            end, (along, across, angle) = file[name]["paths"][0, 0, -1], file[name]["regions"][0, 0, -1]
        back = np.linalg.inv(matrix)
        axes = back[:2, :2] @ [[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]] * [along, across]
        results.append([*back @ [*end, 1], *(axes @ axes.T).flat])
    assert results[1] == pytest.approx(results[0], abs=1e-3)


def test_timestamps_come_back_as_timestamps(sanchor, scores, tmp_path):
    rows = "".join(f"2024-05-17T09:30:{0.4 * i:04.1f}+02:00,1,{0.5 * i},0\n" for i in range(21))
    (tmp_path / "walk.csv").write_text("time,id,x,y\n" + rows)
    sanchor("predict", tmp_path / "walk.csv", "--model", "cv", "-o", tmp_path / "out.csv")
    frame = read_csv(tmp_path / "out.csv")[0]["frame"]
    assert frame.startswith("2024-05-17T09:30:03.6")
    assert frame.endswith("+02:00")
    assert scores(tmp_path / "walk.csv", "--predictions", tmp_path / "out.csv")["ade"] == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("name", ["out.ndjson", "out.csv", "out.h5", "folder", "new_folder"])
def test_a_full_disk_leaves_everything_as_it_was(sanchor, walk, tmp_path, name):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    (tmp_path / "folder").mkdir()
    for old in "out.ndjson", "out.csv", "out.h5", "folder/walk.ndjson":
        (tmp_path / old).write_text("old")
    before = {path: path.is_file() and path.read_text() for path in tmp_path.rglob("*")}
    sanchor("predict", walk, "--model", "cv", "-o", tmp_path / name, code=1, preexec_fn=limit_files)
    assert {path: path.is_file() and path.read_text() for path in tmp_path.rglob("*")} == before


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ("predict walk.ndjson -o walk.ndjson", 2, "is an input"),
        ("predict . -o .", 2, "is an input"),
        ("predict walk.ndjson -o out.txt", 2, "must end in"),
        ("predict walk.ndjson slow.ndjson -o out.ndjson --model cv", 1, "holds one recording"),
        ("predict walk.ndjson -o out --modes 99", 1, "99 modes were asked for"),
        ("predict walk.ndjson -o out --model cv --samples 2", 1, "this model has none"),
        ("predict walk.ndjson -o out --without 99", 1, "no person 99 in the data, which has 0, 1, 2"),
        ("predict walk.ndjson -o out --rule speed=1", 1, "keep_direction"),
        ("predict walk.ndjson -o out --rule occupancy=", 2, "NAME=NUMBER"),
        ("evaluate slow.ndjson", 1, "slow: its rows are 0.6 s apart"),
        ("evaluate walk.ndjson --model cv --weights w", 2, "excludes"),
        ("evaluate walk.ndjson --predictions missing.csv", 1, "missing.csv: cannot read"),
    ],
)
def test_wrong_requests(sanchor, walk, tmp_path, arguments, code, message):
    write_ndjson(tmp_path / "slow.ndjson", {1: straight(0, 0, 0.6, 0)}, [(1, 0, 20)], fps=1 / 0.6)
    assert message in sanchor(*arguments.split(), code=code, cwd=tmp_path).stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["slow.ndjson", "walk.ndjson"]


def test_kalman_smooths_and_orca_avoids(scores, tmp_path):
    noise = np.random.default_rng(0).normal(0, 0.04, (20, 21, 2))
    tracks = {p: {f: (0.5 * f + dx, 9 * p + dy) for f, (dx, dy) in enumerate(noise[p])} for p in range(20)}
    noisy = write_ndjson(tmp_path / "noisy.ndjson", tracks, [(p, 0, 20) for p in tracks])
    assert scores(noisy, "--model", "kalman")["ade"] < 0.7 * scores(noisy, "--model", "cv")["ade"]
    tracks = {1: straight(0, 0, 0.5, 0), 2: straight(5, 0.1, -0.5, 0)}
    head_on = scores(write_ndjson(tmp_path / "pair.ndjson", tracks, [(1, 0, 20)]), "--model", "orca")
    assert head_on["closest_approach"] > 0.25
    assert head_on["fde"] < 0.2


def test_simulated_scenes(sanchor, scores, tmp_path):
    def simulate(name, scenes, *options):
        sanchor("simulate", "-o", tmp_path / name, "--scenes", scenes, *options)
        with h5py.File(tmp_path / name) as store:
            (group,) = store["recordings"].values()
            return {name: array[()] for name, array in group.items()}

    run = simulate("a.h5", 300, "--seed", 1, "--threads", 1)
    assert run["scenes"]["category"].tolist() == [3] * 300
    assert np.diff(run["frame_rows"]).max() == 6
    for person, goal in enumerate(run["goals"]):
        path = run["positions"][run["people"] == person]
        steps = np.diff(path, axis=0)
        assert path[0] == pytest.approx(-goal)
        assert abs(np.linalg.norm(goal) - 10) < 0.71
        assert np.linalg.norm(path[-1] - goal) < 1.6
        assert np.linalg.norm(steps, axis=1).max() < 0.6 + 1e-9
        assert (steps[1:] * steps[:-1]).sum(1).min() > 0
    # With the goals, ORCA reproduces its own scenes, in which nobody comes within two radii.
    orca = scores(tmp_path / "a.h5", "--model", "orca")
    assert orca["ade"] < 0.05 < 0.2 < scores(tmp_path / "a.h5", "--model", "cv")["ade"]
    assert orca["closest_approach"] > 1.15

    fewer = simulate("b.h5", 100, "--seed", 1, "--threads", 3)
    assert np.array_equal(fewer["positions"], run["positions"][: len(fewer["positions"])])
    assert np.array_equal(fewer["scenes"], run["scenes"][:100])
    assert not np.isin(simulate("c.h5", 100, "--seed", 2)["goals"], run["goals"]).any()


def test_the_shipped_orca_model_forecasts_new_runs(sanchor, scores, tmp_path):
    sanchor("simulate", "-o", tmp_path / "new.h5", "--scenes", 400, "--seed", 9)
    ours = scores(tmp_path / "new.h5", "--weights", BUILT_IN.with_name("orca.safetensors"))
    assert ours["ade"] < 0.6 * scores(tmp_path / "new.h5", "--model", "cv")["ade"]
    assert ours["col_i"] == 0
