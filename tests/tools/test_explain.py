"""`explain`, the reports, the choice model's statistics and the measures of faithfulness."""

import html
import json
import re
import shutil
import subprocess
import xml.etree.ElementTree as ET
from pathlib import Path

import numpy as np
import pytest
from made_up import RULES, read_csv, straight, street, write_model, write_ndjson

HOSTILE = '</script><img src=x onerror="document.title=1">&'


@pytest.fixture
def explain(sanchor):
    return lambda data, *options: json.loads(sanchor("explain", data, "--json", "--scene", *options).stdout)


@pytest.fixture(scope="module")
def rules_only(tmp_path_factory):
    return write_model(tmp_path_factory.mktemp("model") / "model.safetensors")


def noisy_heads(tensors):
    random = np.random.default_rng(0)
    for name in "head", "social_head", "summary":
        tensors[name][...] = random.normal(0, 0.1, tensors[name].shape)


def meeting(path, **others):
    """Person 1 walks east at 1.25 m/s."""
    return write_ndjson(path, {1: straight(0, 0, 0.5, 0), **others}, [(1, 0, 20)])


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_the_parts_sum_to_what_the_forecast_used(sanchor, build, explain, tmp_path, device):
    walk, model = street(tmp_path / "walk.ndjson"), write_model(tmp_path / "model.safetensors", noisy_heads)
    options = ["--weights", model, "--device", device, "--precision", "fp32"]
    if device == "cuda" and subprocess.run([build / "sanchor", "info", *options], capture_output=True).returncode:
        pytest.skip("no GPU")
    answer = explain(walk, 6, *options)
    sanchor("predict", walk, "-o", tmp_path / "out.csv", "--modes", 3, *options)
    predicted = [[float(row["x"]), float(row["y"])] for row in read_csv(tmp_path / "out.csv") if row["scene_id"] == "6"]
    paths = np.array([mode["path"] for mode in answer["modes"]])
    assert paths.reshape(-1, 2) == pytest.approx(np.array(predicted), abs=1e-3)

    assert len(answer["choices"]) == 36
    split = set()
    for choice in answer["choices"]:
        anchors = choice["anchors"]
        utility, probability = (np.array([anchor[key] for anchor in anchors]) for key in ("utility", "probability"))
        assert list(anchors[0]["terms"]) == [*RULES, "neural_motion", "neural_social"]
        assert [sum(anchor["terms"].values()) for anchor in anchors] == pytest.approx(utility, abs=1e-4)
        assert np.exp(utility) / np.exp(utility).sum() == pytest.approx(probability, abs=1e-5)
        move = probability @ np.array([np.add(anchor["step"], anchor["residual"]["offset"]) for anchor in anchors])
        reached = complex(*choice["position"]) + complex(*move) * complex(*choice["heading"])
        assert reached == pytest.approx(complex(*paths[choice["mode"], choice["step"]]), abs=1e-5)
        for name, rule in choice["rules"].items():
            assert RULES[name] * np.array(rule["values"]) == pytest.approx(
                [a["terms"][name] for a in anchors], abs=1e-5
            )
            if name not in ("keep_direction", "slow_down", "speed_up", "keep_course"):
                shares = sum((np.array(one["values"]) for one in rule["by_neighbour"]), np.zeros(len(anchors)))
                assert shares == pytest.approx(rule["values"], abs=1e-5)
                split |= {name} if shares.any() else set()
    assert len(split) == 5


@pytest.mark.parametrize(
    ("others", "sentence"),
    [
        ({"a": straight(0, 4, 0.5, 0)}, "Keeps going: no neighbour has much effect."),
        (
            {"14": straight(1.2, 0, 0.15, 0), "a": straight(2, 0, 0.1, 0)},
            "Slows down: person 14, 1.2 m ahead, is slower.",
        ),
        (
            {"a": straight(0.5, 0.25, 0, 0)},
            "Turns right: person a, 0.6 m ahead on the left, is close by.",
        ),
    ],
)
def test_sentences(explain, rules_only, tmp_path, others, sentence):
    options = ["--weights", rules_only, "--mode", 0, "--step", 0, "--rule", "leader_slower=8"]
    (choice,) = explain(meeting(tmp_path / "walk.ndjson", **others), 0, *options)["choices"]
    assert choice["sentence"] == sentence


@pytest.mark.parametrize(("outputs", "source"), [(np.s_[4 * 6 :: 5 * 6], "memory"), (np.s_[2::6], "residual")])
def test_the_sentence_says_when_the_network_decided(explain, tmp_path, outputs, source):
    def lean_left(tensors):
        tensors["head_bias"][outputs] = 1.5

    model = write_model(tmp_path / "model.safetensors", lean_left)
    walk = meeting(tmp_path / "walk.ndjson", a=straight(3, -1, -0.5, 0))
    choice = explain(walk, 0, "--weights", model)["choices"][0]
    assert choice["sentence"].endswith(f"urns left: the network decided, not a rule, mostly by its {source}.")
    assert choice["reason"]["cause"] == "network"


def test_a_model_that_moves_by_one_anchor(explain, tmp_path):
    def without_modes(tensors):
        for name in "mode_bias", "summary", "summary_bias":
            del tensors[name]

    model = write_model(tmp_path / "model.safetensors", without_modes, move="likeliest")
    walk = meeting(tmp_path / "walk.ndjson", a=straight(0.5, 0.1, 0, 0))
    first, second, _ = explain(walk, 0, "--weights", model, "--step", 0)["choices"]
    assert first["sentence"].endswith("right: person a, 0.5 m ahead, is close by.")
    assert second["sentence"].endswith(": this mode starts from a less probable anchor.")


def test_what_if(sanchor, explain, rules_only, tmp_path):
    walk = meeting(tmp_path / "walk.ndjson", robot=straight(6, 3, -0.5, 0), b=straight(3, -0.1, -0.5, 0))
    model = ["--weights", rules_only]

    def path(answer, key="modes"):
        return np.array(answer[key][0]["path"])

    plain = path(explain(walk, 0, *model))
    (tmp_path / "plan.csv").write_text("frame,id,x,y\n9,robot,5.6,2.6\n13,robot,4.4,0.6\n20,robot,4.4,0.6\n")
    for change in ["--without", "b"], ["--rule", "occupancy=0"], ["--plan", tmp_path / "plan.csv"]:
        answer = explain(walk, 0, *model, *change)
        assert path(answer, "unchanged_modes") == pytest.approx(plain, abs=1e-5)
        assert np.abs(path(answer) - plain).max() > 0.05
        sanchor("predict", walk, "-o", tmp_path / "out.csv", *model, *change)
        rows = read_csv(tmp_path / "out.csv")
        assert [float(row["y"]) for row in rows if row["id"] == "1"] == pytest.approx(path(answer)[:, 1], abs=1e-3)
    assert [float(row["y"]) for row in rows if row["id"] == "robot"][:6] == [2.6, 2.1, 1.6, 1.1, 0.6, 0.6]
    assert explain(walk, 0, *model, *change, "--person", "robot")["choices"][0]["sentence"] == "Follows the plan."

    alone = meeting(tmp_path / "alone.ndjson", robot=straight(6, 3, -0.5, 0))
    assert path(explain(walk, 0, *model, "--without", "b")) == pytest.approx(path(explain(alone, 0, *model)), abs=1e-5)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("one.ndjson two.ndjson --scene 7", "no such scene; one has 0; two has 0 to 2"),
        ("one.ndjson two.ndjson --scene 0", "name one of one:0, two:0"),
        ("one.ndjson two.ndjson --scene three:0", "there are one, two"),
        ("one.ndjson two.ndjson --scene ./one.ndjson:0 --person 9", "which has 1, a"),
        ("one.ndjson --scene 0 --without 9", "no person 9 in the scene, which has 1, a"),
        ("one.ndjson --scene 0 --without 1", "both removed and explained"),
        ("one.ndjson --scene 0 --rule haste=1", "closest_approach"),
        ("one.ndjson --scene 0 --step 12", "there are 0 to 11"),
        ("one.ndjson --scene 0 --mode 3", "there are 0 to 2"),
        ("one.ndjson --scene 0 --plan short.csv", "must span the scene's future, 9 to 20"),
        ("one.ndjson --scene 0 --plan one.ndjson", "a plan is the positions of one agent"),
    ],
)
def test_an_unknown_name_lists_the_valid_ones(sanchor, tmp_path, arguments, message):
    meeting(tmp_path / "one.ndjson", a=straight(3, 1, -0.5, 0))
    write_ndjson(tmp_path / "two.ndjson", {1: straight(0, 0, 0.5, 0)}, [(1, 0, 20)] * 3)
    (tmp_path / "short.csv").write_text("9 a 0 0\n12 a 1 1\n")
    assert message in sanchor("explain", *arguments.split(), "-o", "out.html", code=1, cwd=tmp_path).stderr
    assert not (tmp_path / "out.html").exists()


def test_precedents_are_other_people_and_the_same_walk_is_nearest(explain, tmp_path):
    walk = meeting(tmp_path / "walk.ndjson", a=straight(3, 0.5, -0.5, 0))
    turned = {7: straight(50, 50, 0, 0.5), 8: straight(49.5, 53, 0, -0.5)}
    others = [write_ndjson(tmp_path / "turned.ndjson", turned, [(7, 0, 20)] * 2), street(tmp_path / "st.ndjson"), walk]
    similar = explain(walk, 0, *(word for other in others for word in ("--similar", other)))["similar"]
    assert [one["recording"] for one in similar] == ["turned", "st", "st", "st"]
    assert len({one["person"] for one in similar[1:]}) == 3
    distances = [one["distance"] for one in similar]
    assert distances == sorted(distances)
    assert distances[0] < 1e-3 < distances[1]


@pytest.fixture
def hostile_scene(rules_only, tmp_path):
    others = {HOSTILE: straight(1.2, 0, 0.15, 0), "oncoming": straight(4, 0.6, -0.5, 0), "gone": straight(0, 3, 0, 0)}
    walk = meeting(tmp_path / "<b>&.ndjson", **others)
    return [walk, "--scene", 0, "--weights", rules_only, "--rule", "leader_slower=8", "--without", "gone"]


def test_the_figure_is_well_formed(sanchor, hostile_scene, tmp_path):
    similar = street(tmp_path / "st.ndjson")
    text = sanchor("explain", *hostile_scene, "--similar", similar, "-o", tmp_path / "figure.svg").stdout
    figure = ET.parse(tmp_path / "figure.svg")
    (title,) = figure.findall(".//*[@class='title']")
    assert HOSTILE in title.text
    assert title.text in text
    assert len(figure.findall(".//*[@class='cell']")) == (len(RULES) + 3) * 15
    assert len(figure.findall(".//*[@class='label']")) == 4
    assert not re.search(r"\b(nan|inf)\b", (tmp_path / "figure.svg").read_text())


def test_the_page_in_a_browser(sanchor, hostile_scene, tmp_path):
    if not shutil.which("chromium"):
        pytest.skip("no chromium")
    answer = json.loads(sanchor("explain", *hostile_scene, "--json", "-o", tmp_path / "page.html").stdout)
    theirs = json.loads(sanchor("explain", *hostile_scene, "--json", "--person", "oncoming").stdout)
    page = (tmp_path / "page.html").read_text()
    assert "http" not in page.replace("http-equiv", "")
    driver = (Path(__file__).parent / "use_the_page.js").read_text()
    (tmp_path / "driven.html").write_text(f"{page}<script>{driver}</script>")
    browser = ["chromium", "--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"]
    browser += ["--window-size=1400,900", f"--user-data-dir={tmp_path}/profile"]
    command = [*browser, "--dump-dom", (tmp_path / "driven.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    seen = json.loads(html.unescape(re.search(r'<pre id="seen">(.*?)</pre>', dom)[1]))

    def shows(view, choice):
        percents = [int(text.rstrip("%") or 0) for text in view["percents"]]
        expected = [100 * anchor["probability"] for anchor in choice["anchors"]]
        return view["sentence"] == choice["sentence"] and percents == pytest.approx(expected, abs=0.501)

    assert (seen["errors"], seen["images"]) == ([], 0)
    assert seen["title"] == "Why? Scene 0 of <b>&"
    assert shows(seen["first"], answer["choices"][0])
    assert seen["first"]["lit"] == [HOSTILE]
    assert seen["pointing"]["lit"] == ["oncoming"]
    assert shows(seen["later"], answer["choices"][3])
    assert seen["later"]["place"] != seen["first"]["place"]
    assert shows(seen["clicked"], theirs["choices"][3])
    assert shows(seen["other mode"], theirs["choices"][12 + 3])
    assert seen["earlier"]["sentence"] == "Observed, not forecast."
    assert seen["before"] >= 2


def test_a_dense_crowds_report_is_small(sanchor, tmp_path):
    tracks = {p: straight(p % 15 * 0.6, p // 15 * 0.6, 0.2, 0.01 * (p % 7)) for p in range(225)}
    walk = write_ndjson(tmp_path / "walk.ndjson", tracks, [(112, 0, 20)])
    model = write_model(tmp_path / "model.safetensors", noisy_heads)
    sanchor("explain", walk, "--scene", 0, "--weights", model, "-o", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert len(page.encode()) < 5e6
    people = json.loads(re.search(r'type="application/json">(.*?)</script>', page)[1])["people"]
    assert [len(person["choices"][0]) for person in people.values()] == [12] * 225


def test_the_score_report(sanchor, tmp_path):
    walk, report = street(tmp_path / "<b>&.ndjson"), tmp_path / "report.html"
    scores = json.loads(sanchor("evaluate", walk, "--json", "--report", report).stdout)
    body = ET.fromstring(re.search("<body>.*</body>", report.read_text(), re.S)[0])
    assert body.find(".//div/b").text == f"{scores['ade']:.3f} m"
    assert [label.text.split(":")[0] for label in body.findall(".//text[@class='label']")] == ["<b>&"] * 8
    marks = [float(title.text) for title in body.findall(".//circle/title")]
    assert marks == pytest.approx(scores["error_by_step"] + scores["coverage_by_step"], rel=1e-3)


@pytest.mark.parametrize("edit", [lambda tensors: None, noisy_heads], ids=["rules alone", "with a network"])
def test_the_logit_agrees_with_xlogit(sanchor, tmp_path, edit):
    xlogit = pytest.importorskip("xlogit")
    walks = [street(tmp_path / f"walk{seed}.ndjson", people=20, seed=seed, stride=1) for seed in range(5)]
    model = write_model(tmp_path / "model.safetensors", edit)
    result = sanchor("info", model, *walks, "--json", "--export-choices", tmp_path / "choices.csv")
    ours = json.loads(result.stdout)["choice_model"]
    rows = np.genfromtxt(tmp_path / "choices.csv", delimiter=",", names=True)
    values, network = np.stack([rows[rule] for rule in RULES], 1), rows["neural_motion"] + rows["neural_social"]
    theirs = xlogit.MultinomialLogit()
    tight = {"ftol": 1e-14, "gtol": 1e-9}
    theirs.fit(
        values, rows["chosen"], list(RULES), rows["anchor"], rows["choice"], addit=network, tol_opts=tight, verbose=0
    )
    refitted = ours["refitted"]
    assert [refitted["terms"][rule]["coefficient"] for rule in RULES] == pytest.approx(
        theirs.coeff_, rel=1e-3, abs=1e-3
    )
    assert refitted["log_likelihood"] == pytest.approx(theirs.loglikelihood, abs=1e-4)

    # xlogit does not cluster, so the sandwich is built here at its estimates.
    values, network = values.reshape(-1, 15, len(RULES)), network.reshape(-1, 15)
    chosen, people = rows["chosen"].reshape(-1, 15) == 1, rows["person"][::15]

    def probabilities(coefficients):
        weights = np.exp(values @ coefficients + network)
        return weights / weights.sum(1, keepdims=True)

    p = probabilities(theirs.coeff_)
    centred = values - (p[..., None] * values).sum(1, keepdims=True)
    bread = np.linalg.inv(np.einsum("na,nai,naj->ij", p, centred, centred))
    sums = np.array([centred[chosen][people == person].sum(0) for person in np.unique(people)])
    errors = np.sqrt(np.diag(bread @ sums.T @ sums @ bread) * len(sums) / (len(sums) - 1))
    assert [refitted["terms"][rule]["standard_error"] for rule in RULES] == pytest.approx(errors, rel=1e-3)
    assert ours["people"] == len(sums) == 100

    log_likelihood = np.log(probabilities(list(RULES.values()))[chosen]).sum()
    assert ours["log_likelihood"] == pytest.approx(log_likelihood, rel=1e-6)
    assert ours["rho_squared"] == pytest.approx(1 + log_likelihood / len(chosen) / np.log(15), rel=1e-5)
    assert sum(term["share"] for term in ours["terms"].values()) == pytest.approx(1)


def test_choices_are_the_anchors_nearest_the_next_step(sanchor, tmp_path):
    track = straight(0, 0, 0, 0.5, range(9)) | straight(0, 0, -0.2, 0.55, range(9, 21))
    walk = write_ndjson(tmp_path / "walk.ndjson", {1: track}, [(1, 0, 20)])
    result = sanchor("info", walk, "--coefficients", "--json", "--export-choices", tmp_path / "choices.csv")
    assert [row["anchor"] for row in read_csv(tmp_path / "choices.csv") if row["chosen"] == "1"] == ["14"]  # fast, left
    model = json.loads(result.stdout)["choice_model"]
    assert model["terms"]["occupancy"]["standard_error"] is model["refitted"]["log_likelihood"] is None


def test_faithfulness(sanchor, explain, rules_only, tmp_path):
    def measure(model):
        return json.loads(sanchor("evaluate", walk, "--weights", model, "--faithfulness", "--json").stdout)[
            "faithfulness"
        ]

    def moved_without(person):
        answer = explain(walk, 0, "--weights", rules_only, "--without", person)
        after, before = (np.array(answer[key][0]["path"]) for key in ("modes", "unchanged_modes"))
        return np.linalg.norm(after - before, axis=1).mean()

    walk = meeting(
        tmp_path / "walk.ndjson", a=straight(1, 0.15, 0, 0), b=straight(0, -0.9, 0.4, 0), c=straight(0, 4, 0, 0)
    )
    measured = measure(rules_only)
    assert (measured["removals"], measured["same_anchor"], measured["same_side"], measured["residual"]) == (
        1,
        100,
        100,
        0,
    )
    assert measured["without_named"] == pytest.approx(moved_without("a"), abs=1e-5)
    assert measured["without_other"] == pytest.approx(moved_without("b"), abs=1e-5)

    def overrule(tensors):
        tensors["head_bias"][9 * 6] = 30
        tensors["head_bias"][2::6] = 9

    measured = measure(write_model(tmp_path / "model.safetensors", overrule))
    assert measured["same_anchor"] < 50
    assert measured["same_side"] < 100
    assert measured["residual"] == pytest.approx(0.08, abs=1e-4)
