"""The trained baselines, from `train --model` to each command that takes their weights."""

import json
import math
import re

import pytest
from made_up import read_csv, read_model, street
from training_runs import QUICK, names_in

MODES = {"lstm": 1, "d-lstm": 1, "s-lstm": 1, "nn-lstm": 1, "wta": 3, "sgan": 3, "cvae": 3, "mink": 3, "choice": 3}
BRIEFLY = [*QUICK, "--epochs", 3, "--set", "rate=0.005"]


@pytest.fixture(scope="module")
def walk(tmp_path_factory):
    return street(tmp_path_factory.mktemp("data") / "walk.ndjson", stride=2)


@pytest.fixture(scope="module")
def trained(sanchor, walk, tmp_path_factory):
    """A model's weights, and what their training said."""
    made = {}

    def get(model):
        if model not in made:
            path = tmp_path_factory.mktemp(model) / "model.safetensors"
            made[model] = path, sanchor("train", walk, "-o", path, "--model", model, *BRIEFLY).stderr
        return made[model]

    return get


@pytest.fixture
def output(tmp_path):
    return tmp_path / "model.safetensors"


def test_every_model_is_tested(sanchor):
    assert re.search(r"--model \S*\{(.*?)\}", sanchor("train", "--help").stdout)[1].split(",")[1:] == list(MODES)


@pytest.mark.parametrize("model", MODES)
def test_the_loss_falls_and_a_paused_run_gives_the_same_weights(sanchor, walk, trained, output, model):
    weights, said = trained(model)
    losses = [float(loss) for loss in re.findall(r"epoch \d/3  loss (\S+)", said)]
    assert len(losses) == 3 and losses[2] < losses[0]
    command = ["train", walk, "-o", output, "--model", model, *BRIEFLY, "--resume"]
    sanchor(*command, "--pause-at", 11)
    assert "resuming from step 11 " in sanchor(*command).stderr
    assert output.read_bytes() == weights.read_bytes() and names_in(output.parent) == [output.name]


@pytest.mark.parametrize("model", MODES)
def test_the_weights_serve_each_command(sanchor, walk, trained, tmp_path, model):
    weights, modes = ["--weights", trained(model)[0]], MODES[model]
    described = json.loads(sanchor("info", *weights, "--json").stdout)
    assert described["config"]["model"] == model and bool(described["coefficients"]) == (model == "choice")
    assert described["parameters"] == sum(tensor.size for tensor in read_model(weights[1])[1].values())

    scores = json.loads(sanchor("evaluate", walk, *weights, "--json").stdout)
    assert (scores["top3_ade"] is not None) == (modes == 3) and scores["nll"] is None
    sanchor("predict", walk, *weights, "--modes", modes, "-o", tmp_path / "paths.ndjson")
    of_file = json.loads(sanchor("evaluate", walk, "--predictions", tmp_path / "paths.ndjson", "--json").stdout)
    assert (of_file["ade"], of_file["top3_ade"]) == pytest.approx((scores["ade"], scores["top3_ade"]))

    frames = [json.dumps({"t": 0.4 * k, "people": [{"id": 1, "x": 0.5 * k, "y": 0}]}) for k in range(4)]
    reply = sanchor("stream", *weights, "--modes", modes, input="\n".join(frames)).stdout.splitlines()[-1]
    streamed = json.loads(reply)["people"][0]["modes"]
    assert len(streamed) == modes and sum(mode["probability"] for mode in streamed) == pytest.approx(1, abs=0.01)
    assert all(math.isfinite(x + y) for mode in streamed for x, y in mode["path"])


@pytest.mark.parametrize("model", ["nn-lstm", "cvae", "choice"])
def test_normalisation_and_goals_are_stored_and_the_file_forecasts_as_validated(sanchor, walk, output, model):
    orca = output.with_name("orca.h5")
    sanchor("simulate", "-o", orca, "--scenes", 40)
    sanchor("train", orca, walk, "-o", output, "--model", model, "--normalise", "--hold-out", "walk", *BRIEFLY)
    notes, tensors = read_model(output)
    assert json.loads(notes["config"]).get("normalise", False) == ("goal" in tensors) == (model != "choice")
    scores = json.loads(sanchor("evaluate", walk, "--weights", output, "--json", "--device", "cpu").stdout)
    assert scores["ade"] == pytest.approx(float(notes["validation_ade"]), abs=1e-4)


def test_samples_do_not_depend_on_the_order_of_people(sanchor, trained, tmp_path):
    def paths(ids):
        rows = [f"{f},{id},{f * (0.3 + 0.03 * k):.2f},{k}" for f in range(9) for k, id in enumerate(ids)]
        (tmp_path / "in.csv").write_text("\n".join(["frame,id,x,y", *sorted(rows)]))
        options = ["--fps", 2.5, "--last-frame", "--modes", 3, "--weights", trained("sgan")[0], "--device", "cpu"]
        sanchor("predict", tmp_path / "in.csv", *options, "-o", tmp_path / "out.csv")
        rows = sorted(read_csv(tmp_path / "out.csv"), key=lambda row: ids.index(int(row["id"])))
        return [float(row[axis]) for row in rows for axis in "xy"]

    assert paths([1, 2, 3]) == pytest.approx(paths([3, 1, 2]), abs=0.002)


def test_only_the_choice_model_explains_itself(sanchor, walk, trained, tmp_path):
    page = tmp_path / "scene.html"
    sanchor("explain", walk, "--scene", 0, "--weights", trained("choice")[0], "-o", page)
    assert "<svg" in page.read_text()
    similar = ["explain", walk, "--scene", 0, "--similar", walk, "--weights", trained("choice")[0]]
    assert "choice has no LSTM" in sanchor(*similar, code=1).stderr
    for command in (["explain", walk, "--scene", 0, "-o", page], ["evaluate", walk, "--faithfulness"], ["info", walk]):
        assert "mink has no anchors" in sanchor(*command, "--weights", trained("mink")[0], code=1).stderr
    assert (
        "mink has no anchors"
        in sanchor("stream", "--reasons", "--weights", trained("mink")[0], code=1, input="").stderr
    )


@pytest.mark.parametrize(
    ("options", "code", "cause"),
    [
        ("evaluate DATA --model lstm", 2, "lstm needs training"),
        ("evaluate DATA --model lsmt", 2, "one of cv, kalman, orca"),
        ("predict DATA --weights LSTM -o OUT.csv --samples 5", 1, "this model has none"),
        ("predict DATA --weights LSTM -o OUT.csv --modes 3", 1, "the model has 1"),
        ("predict DATA --weights LSTM -o OUT.csv --rule occupancy=1", 1, "it has none"),
        ("bench latency --weights LSTM", 1, "this is lstm"),
        ("train DATA -o OUT --model kalman", 2, "not in"),
        ("train DATA -o OUT --model lstm --recipe default", 2, "takes the paper recipe"),
        ("train DATA -o OUT --set model=lstm", 2, "with --model"),
        ("train DATA -o OUT --set normalise=false", 2, "social-anchors has no setting 'normalise'"),
        ("train DATA -o OUT --model lstm --set modes=3", 2, "lstm has no setting 'modes'"),
        ("train DATA -o OUT --model wta --set closed_loop=true", 2, "only for social-anchors"),
        ("train DATA -o OUT --model s-lstm --set sampled_neighbours=3", 2, "must be -1"),
        ("train DATA -o LSTM --model wta --resume", 1, "cannot resume"),
    ],
)
def test_what_a_baseline_cannot_do_is_refused(sanchor, walk, trained, output, options, code, cause):
    names = {"DATA": walk, "LSTM": trained("lstm")[0], "OUT": output, "OUT.csv": output.with_suffix(".csv")}
    assert cause in sanchor(*(names.get(word, word) for word in options.split()), code=code).stderr
    assert names_in(output.parent) == []
