"""Runs that are stopped, killed or starved, and what continues from them."""

import json
import os
import random
import resource
import shutil
import signal
import time
from pathlib import Path

import numpy as np
import pytest
from made_up import read_model, street
from training_runs import ENDLESS, QUICK, checkpoint_of, metadata_of, names_in, training, wait_until

FIXTURES = Path(__file__).parent.parent / "fixtures/v1"


@pytest.fixture(scope="module")
def orca(sanchor, tmp_path_factory):
    path = tmp_path_factory.mktemp("data") / "orca.h5"
    sanchor("simulate", "-o", path, "--scenes", 200)
    return path


@pytest.fixture
def output(tmp_path):
    return tmp_path / "model.safetensors"


@pytest.fixture
def train(sanchor, orca, output):
    def run(*options, data=orca, **expected):
        return sanchor("train", data, "-o", output, *QUICK, "--set", "epochs=2", *options, **expected).stderr

    return run


@pytest.fixture(scope="module")
def unbroken(sanchor, orca, tmp_path_factory):
    path = tmp_path_factory.mktemp("unbroken") / "model.safetensors"
    sanchor("train", orca, "-o", path, *QUICK, "--epochs", 2)
    return path.read_bytes()


@pytest.mark.parametrize("options", [[], ["--resident-mib", 0.1]], ids=["resident", "streamed"])
def test_a_run_paused_at_any_step_gives_the_same_weights(train, output, options):
    said = train(*options)
    assert ("streamed" in said) == bool(options)
    steps = int(said.split(" steps")[0].split()[-1])
    expected = output.read_bytes()
    output.unlink()
    for step in (1, 4, steps // 2 - 1, steps // 2, steps // 2 + 1, steps):
        assert f"stopped after step {step} " in train(*options, "--resume", "--pause-at", step)
    assert f"resuming from step {steps} " in train(*options, "--resume")
    assert output.read_bytes() == expected and names_in(output.parent) == [output.name]


def test_fifty_kills(sanchor, build, orca, output):
    """Each run is killed at a random moment, or as soon as it is seen writing. Whole runs follow one another."""
    command = ["train", orca, "-o", output, *QUICK, "--epochs", 4, "--resident-mib", 0.1, "--resume"]
    sanchor(*command)
    expected = output.read_bytes()
    output.unlink()
    moments = random.Random(0)
    kills = torn = 0

    def is_writing():
        return any(name.endswith(".partial") for name in os.listdir(output.parent))

    while kills < 50 or torn < 5:
        with training(build / "sanchor", *command, "--checkpoint-seconds", 0) as process:
            time.sleep(moments.uniform(0, 0.06))
            while kills % 3 == 0 and process.poll() is None and not is_writing():
                time.sleep(0)
            process.kill()
            assert "warning" not in process.stderr.read()
        assert process.returncode in (0, -signal.SIGKILL)
        kills += process.returncode != 0
        torn += is_writing()
        if output.exists():
            assert output.read_bytes() == expected
            output.unlink()
    sanchor(*command)
    assert output.read_bytes() == expected and names_in(output.parent) == [output.name]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGUSR1])
def test_a_signal_writes_a_checkpoint(sanchor, build, orca, output, number):
    with training(build / "sanchor", "train", orca, "-o", output, *ENDLESS) as process:
        process.send_signal(number)
        assert "continue with --resume" in process.stderr.read()
    assert process.returncode == 128 + number
    assert names_in(output.parent) == [checkpoint_of(output).name]
    later = int(metadata_of(checkpoint_of(output))["step"]) + 2
    sanchor("train", orca, "-o", output, *ENDLESS, "--resume", "--pause-at", later)
    other = output.with_stem("other")
    sanchor("train", orca, "-o", other, *ENDLESS, "--pause-at", later)
    resumed, straight = (read_model(checkpoint_of(path))[1] for path in (output, other))
    assert all(np.array_equal(resumed[name], straight[name]) for name in straight if name != "epochs")


def test_an_unfinished_run_is_not_overwritten(train, output, unbroken):
    train("--pause-at", 3, "--seed", 1)
    saved = checkpoint_of(output).read_bytes()
    assert "--resume" in train(code=1)
    train("--restart", data="missing.h5", code=1)
    assert checkpoint_of(output).read_bytes() == saved
    train("--restart")
    assert output.read_bytes() == unbroken and names_in(output.parent) == [output.name]


@pytest.mark.parametrize("finished", [False, True])
def test_resuming_with_something_else_is_refused(sanchor, train, output, tmp_path_factory, finished):
    train("--set", "rate=0.001", *([] if finished else ["--pause-at", 3]))
    before = {path: path.read_bytes() for path in output.parent.iterdir()}
    other = tmp_path_factory.mktemp("other") / "other.h5"
    sanchor("simulate", "-o", other, "--scenes", 200, "--seed", 1)

    def refusal(*options, **data):
        said = train("--resume", "--set", "rate=0.001", *options, code=1, **data)
        assert "cannot resume" in said and output.name in said
        return said

    assert "seed was 0 and is now 1" in refusal("--seed", 1)
    assert "epochs was 2 and is now 3; hidden was 16 and is now 8" in refusal("--set", "hidden=8", "--set", "epochs=3")
    assert "rate was 0.001 and is now" in train("--resume", code=1)
    for said, cause in [
        (refusal("--validation", 0.3), "--validation 0.1 and is now --validation 0.3"),
        (refusal("--resident-mib", 0.1), "was resident and is now streamed"),
        (refusal(data=other), 'recording 1 was "orca_0_0000"'),
    ]:
        assert ("other data" if finished else cause) in said
    assert {path: path.read_bytes() for path in output.parent.iterdir()} == before
    assert ("complete already" in train("--resume", "--set", "rate=0.001")) == finished


DAMAGE = {
    "empty": lambda contents: b"",
    "truncated": lambda contents: contents[:-9],
    "a flipped weight": lambda contents: contents[:-9] + bytes([contents[-9] ^ 1]) + contents[-8:],
    "another step": lambda contents: contents.replace(b'"step":"5"', b'"step":"6"'),
    "no checksum": lambda contents: contents.replace(b'"checksum"', b'"checksun"'),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_checkpoint_gives_way_to_the_one_before(train, output, unbroken, damage):
    train("--pause-at", 5, "--checkpoint-seconds", 0)
    newest = checkpoint_of(output)
    newest.write_bytes(DAMAGE[damage](newest.read_bytes()))
    said = train("--resume", "--pause-at", 7)
    assert f"warning: {newest}: " in said and "resuming from step 4 " in said
    assert metadata_of(checkpoint_of(output, old=True))["step"] == "4"
    train("--resume")
    assert output.read_bytes() == unbroken


def test_with_no_whole_checkpoint_nothing_is_touched(train, output):
    checkpoint_of(output).write_bytes(b"rubbish")
    assert "no checkpoint is whole" in train("--resume", code=1)
    assert checkpoint_of(output).read_bytes() == b"rubbish"


@pytest.mark.parametrize("interval", [0, 1000], ids=["at a checkpoint", "at the weights"])
def test_a_full_disk_keeps_the_last_checkpoint(train, output, unbroken, interval):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))

    train("--pause-at", 3)
    saved = checkpoint_of(output).read_bytes()
    said = train("--resume", "--checkpoint-seconds", interval, code=1, preexec_fn=limit_files)
    assert "cannot write" in said and output.name in said
    assert names_in(output.parent) == [checkpoint_of(output).name] and checkpoint_of(output).read_bytes() == saved
    train("--resume")
    assert output.read_bytes() == unbroken


def test_an_unwritable_output_is_found_before_training(sanchor, orca, output, tmp_path):
    (tmp_path / "folder.safetensors").mkdir()
    (tmp_path / "locked").mkdir(0o555)
    places = ["missing/model.safetensors", "folder.safetensors"] + ["locked/model.safetensors"] * (os.geteuid() != 0)
    for options in [["-o", place] for place in places] + [["-o", output, "--report", "missing/report.html"]]:
        said = sanchor("train", orca, *options, *ENDLESS, code=1, cwd=tmp_path).stderr
        assert f"{options[-1]}: cannot write" in said and "training on" not in said


def test_two_runs_cannot_share_an_output(sanchor, build, orca, output):
    link = output.with_stem("link")
    link.symlink_to(output)
    with training(build / "sanchor", "train", orca, "-o", output, *ENDLESS, "--checkpoint-seconds", 0.05) as first:
        wait_until(checkpoint_of(output, old=True).exists)
        output.touch()
        for options in (["-o", output], ["-o", output, "--restart"], ["-o", link, "--resume"]):
            assert "another run" in sanchor("train", orca, *options, *ENDLESS, code=1).stderr
        assert first.poll() is None


def test_weights_that_overflow_reach_no_file(train, output):
    said = train("--set", "rate=10", "--set", "weight_decay=100", "--checkpoint-seconds", 0, code=1)
    assert "diverged" in said and not output.exists()
    for old in (False, True):
        tensors = read_model(checkpoint_of(output, old))[1]
        assert all(np.isfinite(tensor).all() for tensor in tensors.values())


def test_the_version_1_checkpoint_resumes(sanchor, output):
    """The fixtures are never made again: each later release must open these very files."""
    shutil.copy(FIXTURES / "checkpoint.safetensors", checkpoint_of(output))
    widths = ["embed=4", "pool=4", "hidden=4", "goal=4", "grid_side=2", "batch=1"]
    options = [word for width in widths for word in ("--set", width)] + ["--epochs", 3, "--hold-out", "bench"]
    said = sanchor("train", FIXTURES / "store.h5", "-o", output, *options, "--resume").stderr
    assert "resuming from step 5 " in said
    resumed, expected = read_model(output)[1], read_model(FIXTURES / "weights.safetensors")[1]
    assert resumed.keys() == expected.keys()
    assert "before there was a setting cues, and goes on with false" in said
    if "training on cpu" in said:
        for name in expected:
            np.testing.assert_allclose(resumed[name], expected[name], atol=1e-5)


def test_the_version_1_weights_forecast(sanchor, tmp_path):
    walk = street(tmp_path / "walk.ndjson")
    said = sanchor("evaluate", walk, "--weights", FIXTURES / "weights.safetensors", "--json", "--device", "cpu").stdout
    assert json.loads(said)["ade"] == pytest.approx(0.628, abs=0.002)
