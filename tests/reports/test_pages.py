"""The report and the replay page, as Chromium shows them."""

import base64
import io
import json
import shutil
import sys
from pathlib import Path

import fading  # noqa: F401 (registers it)
import numpy as np
import pytest
from PIL import Image

import perilune
from perilune.learners.world_model.scoring import Scores
from perilune.reports import charts, video
from perilune.reports.pages import study, svg
from perilune.runs.config import configure
from perilune.runs.fliers import flier_of
from perilune.runs.flights import record
from perilune.runs.run import Run

QUIET = "--disable-background-networking --disable-component-update --disable-sync --disable-quic"
MARKUP = "<img src=x onerror=alert(1)>{{7*7}}&amp;\"'"


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on the PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(
            executable_path=chromium, args=[*QUIET.split(), "--no-first-run"]
        )


@pytest.fixture
def visit(browser):
    """Opens a page offline. It must raise no error, and ask for nothing but itself."""
    context, troubles = browser.new_context(offline=True), []

    def opened(path):
        page, address = context.new_page(), Path(path).absolute().as_uri()
        page.on("pageerror", troubles.append)
        page.on("console", troubles.append)
        page.on("request", lambda it: it.url.startswith((address, "data:")) or troubles.append(it))
        page.goto(address)
        page.wait_for_selector(".player:not([data-ready])", state="detached")
        return page

    yield opened
    context.close()
    assert not troubles


@pytest.fixture(scope="module")
def lander_report(lander_run, tmp_path_factory):
    return perilune.report(lander_run, tmp_path_factory.mktemp("pages") / "lander.html")


@pytest.fixture(scope="module")
def fading_run(tmp_path_factory):
    out = tmp_path_factory.mktemp("runs") / "fading"
    options = {"learner": "q-table", "episodes": 5, "pictures": False}
    return perilune.train("gym:Fading-v0", out=out, **options)


def picture(page):
    address = page.locator("canvas").first.evaluate("canvas => canvas.toDataURL()")
    return Image.open(io.BytesIO(base64.b64decode(address.partition(",")[2]))).convert("RGB")


def clock_s(page):
    return float(page.locator(".clock").first.inner_text().split()[0])


def altered(run, path, success_rate=None, **lines):
    """A copy of a run, with other lines in its settings and another score."""
    shutil.copytree(run, path)
    config = (path / "config.toml").read_text().splitlines()
    for key, value in lines.items():
        at = next(index for index, line in enumerate(config) if line.startswith(f"{key} ="))
        config[at] = f"{key} = {json.dumps(value)}"
    (path / "config.toml").write_text("\n".join(config))
    if success_rate is not None:
        verdict = json.loads((path / "evaluation.json").read_text())
        (path / "evaluation.json").write_text(json.dumps(verdict | {"success_rate": success_rate}))
    return path


def test_a_report_leads_with_the_verdict_and_then_gives_the_evidence(
    visit, lander_run, lander_report
):
    page, verdict = visit(lander_report), lander_run.verdict
    assert page.inner_text(".big").startswith(f"{verdict.success_rate:.1%}")
    assert page.locator(".big").bounding_box()["y"] < 200
    sections = [title.split()[0] for title in page.locator("h2").all_inner_texts()]
    assert sections == ["Learning", "Outcomes", "Dispersion", "Comparison", "Settings", "Replay"]
    assert f"--seed {verdict.worst[0]['seed']} " in page.inner_text("#m1-dispersion code")
    episodes = int(page.inner_text("#m1-comparison th").split()[2].replace(",", ""))
    scripted = perilune.evaluate("lander", pilot="scripted", episodes=episodes)
    assert page.inner_text("#m1-comparison td:last-child b") == f"{scripted.success_rate:.1%}"
    assert lander_report.stat().st_size < 400_000


def test_a_report_fits_a_phone_follows_dark_mode_and_prints_light(visit, lander_report):
    page = visit(lander_report)
    page.set_viewport_size({"width": 340, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 340
    for media, dark in (("screen", True), ("print", False)):
        page.emulate_media(media=media, color_scheme="dark")
        corner = Image.open(io.BytesIO(page.screenshot())).convert("L").getpixel((0, 0))
        assert (corner < 50) == dark
    assert page.locator("canvas:visible").count() == 3  # on paper, every flight is shown


def test_the_tabs_choose_a_flight(visit, lander_run, lander_report):
    page = visit(lander_report)
    page.get_by_role("button", name="Worst").click()
    assert f"seed {lander_run.verdict.worst[0]['seed']}:" in page.inner_text(".about:visible")


def test_a_replay_plays_pauses_and_scrubs_by_mouse_and_by_keyboard(visit, lander_run):
    perilune.replay(lander_run, "flight.html", seed=3)
    end_s = perilune.evaluate(lander_run, episodes=1, seed=3).metrics["flight_time_s"]
    page = visit("flight.html")
    page.clock.install(time=0)
    page.clock.pause_at(60)
    page.click(".play")
    page.clock.run_for(1000)
    assert clock_s(page) == pytest.approx(1, abs=0.05) and page.inner_text(".play") == "Pause"
    page.keyboard.press("Space")
    paused_s, still = clock_s(page), picture(page)
    page.clock.run_for(500)
    assert (clock_s(page), picture(page)) == (paused_s, still)

    page.focus(".stage")
    presses = {"End": end_s, "Home": 0, "Shift+ArrowRight": 0.2, "ArrowLeft": 0.18}
    for key, time_s in presses.items():
        page.keyboard.press(key)
        assert clock_s(page) == pytest.approx(time_s)
    page.click("input[type=range]")
    assert clock_s(page) == pytest.approx(end_s / 2, rel=0.05) and picture(page) != still
    page.select_option("select", "4")
    page.press(".stage", "Space")
    page.clock.run_for(round(end_s / 2 / 4 * 1200))
    assert clock_s(page) == pytest.approx(end_s) and page.inner_text(".play") == "Play"


@pytest.mark.parametrize(("mission", "pilot"), [("lander", "scripted"), ("rocket", "zem-zev")])
def test_the_page_shows_what_the_film_does(visit, mission, pilot, monkeypatch):
    """Labels are compared as text, since the browser's glyphs depend on the machine's fonts."""
    perilune.replay(mission, "flight.html", pilot=pilot, seed=3)
    flier = flier_of(mission, pilot)
    scenario = flier.scenario
    (flight,) = record(scenario, flier.controller, 1, 3)
    page = visit("flight.html")
    page.evaluate(
        "window.said = []; CanvasRenderingContext2D.prototype.fillText = text => said.push(text); 0"
    )
    page.fill("input[type=range]", "80")
    shown, labels = picture(page), set()
    monkeypatch.setattr("PIL.ImageDraw.ImageDraw.text", lambda _, at, text, *rest: labels.add(text))

    def unlike(frame):
        differences = np.asarray(shown.resize(frame.size, Image.Resampling.BOX), int) - frame
        return (abs(differences).max(axis=2) > 80).sum()

    (same,) = map(unlike, scenario.rendering(flight).frames([80]))
    assert set(page.evaluate("said")) == labels
    (later,) = map(unlike, scenario.rendering(flight).frames([150]))
    assert same < 0.01 * np.prod(scenario.rendering(flight).scene(0).size_px) and same < later - 200


def test_an_outside_environment_plays_its_own_pictures(visit, fading_run):
    page = visit(perilune.report(fading_run, "report.html"))
    assert page.inner_text(".big").split() == ["10", "mean", "return"]
    page.fill(".player:visible input", "4")
    assert picture(page).getpixel((30, 20)) == pytest.approx((100, 100, 100), abs=4)
    assert page.inner_text("output[data-column=observation_0]:visible") == "4"


def test_an_environment_that_cannot_be_rendered_still_replays_its_numbers(visit, fading_run):
    perilune.replay(fading_run, "flight.html", settings={"environment.fault": "raise"})
    page = visit("flight.html")
    assert "no OpenGL" in page.inner_text("main") and not page.locator("canvas").count()
    page.press(".stage", "ArrowLeft")
    assert page.inner_text("output[data-column=observation_0]") == "9"


def test_names_from_users_files_stay_text(visit, lander_run, tmp_path):
    name = f"</script></title>{MARKUP}"
    runs = [altered(lander_run, tmp_path / f"{MARKUP}{n}", name=name, seed=n) for n in range(2)]
    perilune.replay(runs[0], "flight.html")
    for path, title in (
        (perilune.report(runs, "r.html", episodes=5), name),
        ("flight.html", MARKUP),
    ):
        page = visit(path)
        assert page.inner_text("h1").startswith(title) and page.title().startswith(title)
        assert page.locator("img, script").count() == 1
        assert str(tmp_path) not in page.content()


def test_the_featured_run_flies_as_many_episodes_as_the_pilots(lander_run, tmp_path):
    runs = [altered(lander_run, tmp_path / f"run-{seed}", seed=seed) for seed in range(3)]
    text = perilune.report(runs, "three.html", episodes=7).read_text("utf-8")
    assert "Over all 7 episodes" in text and "Counts among 7 episodes" in text


def test_a_sweep_leads_with_its_worst_run_and_looks_at_a_middling_one(visit, lander_run, tmp_path):
    for width, base in ((16, 0.5), (48, 0.7)):
        for seed in range(7):
            path = tmp_path / f"sweep/width={width}/seed-{seed}"
            altered(lander_run, path, base + seed / 100, width=width, seed=seed)
    page = visit(perilune.report("sweep", "sweep.html"))
    assert " ".join(page.inner_text(".big").split()) == "50.0% success in the worst of 14 runs"
    best = page.inner_text(".verdict tbody tr").split()
    assert best == ["width", "48", "7", "70.0%", "73.0%", "76.0%"]
    assert page.inner_text("#m1-replay h2 small") == "width=48/seed-3"
    assert page.locator("#m1-learning .chart").first.locator("path:has(title)").count() == 14


def test_unfinished_runs_and_other_missions_share_a_page(visit, lander_run, fading_run, tmp_path):
    stopped, unstarted = (altered(lander_run, tmp_path / name) for name in ("stopped", "new"))
    (stopped / "evaluation.json").unlink()
    for file in unstarted.iterdir():
        if file.name != "config.toml":
            file.unlink()
    page = visit(perilune.report([stopped, unstarted, fading_run], "report.html"))
    assert page.locator(".overview b").all_inner_texts() == ["lander", "Fading-v0"]
    judged, unjudged = page.locator("#m1 .verdict tbody tr").all_inner_texts()
    assert "stopped: The run is unfinished: this is its best" in page.inner_text("#m1 .headline")
    assert "stopped unfinished" in judged and "%" in judged and "no verdict" in unjudged
    assert visit(perilune.report(unstarted, "new.html")).inner_text(".big") == "No verdict"


def test_a_page_does_not_name_the_folders_above_a_run(lander_run, tmp_path):
    damaged = altered(lander_run, tmp_path / "damaged")
    (damaged / "policy.safetensors").write_text("junk")
    text = perilune.report(damaged, "report.html").read_text("utf-8")
    assert "policy.safetensors: this file is damaged" in text and str(tmp_path) not in text


@pytest.mark.parametrize(("shuffled_px", "said"), [(0.5, ""), (0.25, ": the model failed")])
def test_a_model_with_no_policy_leads_with_its_error_and_plays_its_film(visit, shuffled_px, said):
    run = Run.create(configure("lander-frames", {}), "model", False)
    others = {"repeat": 3.0, "constant_velocity": 1.0, "shuffled_actions": shuffled_px}
    errors_px = {"1": {"model": 0.05, **others}, "10": {"model": 0.25, **others}}
    errors_px["50"] = dict.fromkeys(errors_px["1"])
    shares, steps = dict.fromkeys(errors_px, 0.5), {key: int(key) for key in errors_px}
    scores = Scores(200, 0, 0.001, errors_px, shares, shares, 900, steps)
    (run.path / "prediction.json").write_text(scores.to_json())
    greys = [Image.new("RGB", (60, 40), (grey,) * 3) for grey in (0, 100, 200)]
    film = video.gif(lambda at: (greys[i] for i in at), np.ones(3, int))
    (run.path / "prediction.gif").write_bytes(film)
    page = visit(perilune.report(run, "model.html"))
    assert " ".join(page.inner_text(".big").split()) == f"0.25 px of error, 10 steps ahead{said}"
    assert ("shuffled actions much the same" in page.inner_text(".headline")) == bool(said)
    with pytest.raises(perilune.PeriluneError, match="has no policy"):
        perilune.report(run, "other.html", pilot="scripted")
    assert "unfinished" not in page.inner_text("main")
    page.fill("input[type=range]", "1")
    assert picture(page).getpixel((30, 20)) == pytest.approx((100, 100, 100), abs=4)


def test_changed_settings_judge_the_run_afresh_and_the_page_says_so(cli, lander_run):
    options = ("--episodes", 60, "--seed", 7, "--wind.enabled", "true")
    assert cli("report", lander_run.path, "--out", "windy.html", *options)[:2] == (
        0,
        "windy.html\n",
    )
    verdict = perilune.evaluate(lander_run, episodes=60, seed=7, settings={"wind.enabled": True})
    text = Path("windy.html").read_text("utf-8")
    assert f"{verdict.successes} of 60 episodes succeeded" in text
    assert f"RUN --wind.enabled true --seed {verdict.worst[0]['seed']} " in text


def text_of(page, selector):
    return [" ".join(text.split()) for text in page.locator(selector).all_inner_texts()]


@pytest.mark.parametrize("write", [perilune.report, perilune.replay])
def test_the_settings_are_those_flown_with_the_trained_ones_beside_them(visit, lander_run, write):
    few = {"episodes": 5} if write is perilune.report else {}
    write(lander_run, "windy.html", settings={"wind.enabled": True, "wind.force_n": 4}, **few)
    page, trained = visit("windy.html"), lander_run.config.scenario.settings.wind
    assert text_of(page, ".pairs .changed") == [
        "wind.enabled true trained: false",
        f"wind.force_n 4.0 trained: {trained.force_n}",
    ]
    assert text_of(page, ".pairs dt").count("wind.force_n") == 1
    assert "controller is frozen" in page.inner_text(".note")


def test_a_pilot_that_mostly_fails_is_compared_over_all_its_flights(visit, lander_run):
    gale = {"settings": {"wind.enabled": True, "wind.force_n": 14}, "episodes": 200, "seed": 3}
    pilot = perilune.evaluate(lander_run, pilot="scripted", **gale)
    assert 0 < pilot.success_rate < 0.5
    page = visit(perilune.report(lander_run, "gale.html", **gale))
    (cell,) = text_of(page, "#m1-comparison tr:has(th:text-is('offset_m')) td:last-child")
    over_all, over_successes, basis = cell.split(" ", 2)
    assert float(over_all) == pytest.approx(pilot.metrics["offset_m"], rel=1e-3)
    assert float(over_successes) == pytest.approx(pilot.success_metrics["offset_m"], rel=1e-3)
    assert basis == f"in its {pilot.successes} successes"
    (tile,) = text_of(page, ".tiles div:has(dt:text-is('offset_m')) dd")
    learned = perilune.evaluate(lander_run, **gale)
    assert float(tile) == pytest.approx(learned.metrics["offset_m"], rel=1e-3)


class Model:
    """As Stable-Baselines3's. It always burns."""

    def predict(self, observations, state, deterministic):
        return np.full(len(observations), 2), None


def test_a_users_pilots_fly_the_runs_seeds_beside_the_scripted_one(visit, lander_run):
    pilots, terms = [lambda _: 0, lambda _: 1, Model()], {"episodes": 6, "seed": 40}
    page = visit(perilune.report(lander_run, "rivals.html", pilot=pilots, **terms))
    assert text_of(page, "#m1-comparison thead th")[1:] == [
        "Learned ppo",
        *(f"Own pilot “{name}”" for name in ("<lambda>", "<lambda> 2", "Model")),
        "Scripted pilot “scripted”",
    ]
    returns = text_of(page, "#m1-comparison tr:has(th:text-is('return')) td")
    wanted = [
        perilune.evaluate(lander_run, pilot=pilot, **terms).return_mean
        for pilot in (None, *pilots, "scripted")
    ]
    assert list(map(float, returns)) == pytest.approx(wanted, rel=1e-3)
    assert page.locator(".tabs button").count() >= 5

    assert perilune.replay(lander_run, "both.html", pilot=["scripted", pilots[0]]) == "landed"
    assert visit("both.html").locator(".tabs button").count() == 2
    with pytest.raises(perilune.PeriluneError, match="several pilots"):
        perilune.replay(lander_run, "both.gif", pilot=pilots)
    with pytest.raises(perilune.PeriluneError, match="ZeroDivisionError"):
        perilune.report(lander_run, "broken.html", pilot=lambda _: 1 / 0)


@pytest.mark.parametrize(
    ("mission", "pilot"), [("lander", "scripted"), ("lander", Model()), ("gym:Fading-v0", len)]
)
def test_a_pilot_has_a_report_of_its_own_with_no_run(visit, mission, pilot):
    page = visit(perilune.report(mission, "pilot.html", pilot=pilot, episodes=8))
    verdict = perilune.evaluate(mission, pilot=pilot, episodes=8)
    figure = "10" if verdict.success_rate is None else f"{verdict.success_rate:.1%}"
    assert page.inner_text(".big").split()[0] == figure
    assert page.inner_text(".kicker") == f"Verdict on pilot {verdict.pilot}"
    assert not page.locator("#m1-learning, .note").count() and page.locator("canvas").count()
    assert page.locator("#m1-comparison").count() == isinstance(pilot, Model)


def test_a_stored_verdict_is_never_mixed_with_flights_of_edited_code(python):
    source = (Path(__file__).parents[2] / "examples/hopper.py").read_text()
    Path("hopper.py").write_text(source)
    python("import perilune; perilune.train('hopper:probe', steps=1, out='run', pictures=False)")
    Path("run/evaluation.json").write_text(
        json.dumps(json.loads(Path("run/evaluation.json").read_text()) | {"success_rate": 0.123})
    )

    def reported(code):
        Path("hopper.py").write_text(code)
        python("import perilune; perilune.report('run', 'r.html')")
        return Path("r.html").read_text("utf-8")

    same = reported(source)
    assert "123 of 1,000 episodes" in same and "afresh" not in same
    edited = reported(source.replace("climb_m_s > -2 else", "climb_m_s > -2000 else"))
    assert "123 of" not in edited and "judged afresh" in edited and "crashed" not in edited
    broken = reported(f"{source}\nthis is no Python(")
    assert "123 of 1,000 episodes" in broken and "what the run stored" in broken
    assert "SyntaxError" in broken and "<canvas" not in broken


def test_a_verdict_that_names_no_code_is_judged_again_on_its_own_seeds(run_copy):
    path = run_copy / "evaluation.json"
    old = {"mission_digest": None, "episodes": 30, "first_seed": 70, "success_rate": 0.0}
    path.write_text(json.dumps(json.loads(path.read_text()) | old))
    text = perilune.report(run_copy, "old.html").read_text("utf-8")
    successes = perilune.evaluate(run_copy, episodes=30, seed=70).successes
    assert f"{successes} of 30 episodes succeeded" in text and "judged afresh" in text


def test_long_episodes_are_flown_fewer_times_and_the_verdict_keeps_its_own(lander_run, monkeypatch):
    run = Run(lander_run)
    flights = record(run.config.scenario, run.policy, 20, 0)
    values = np.mean([len(flight.actions) for flight in flights]) * 8
    monkeypatch.setattr(study, "BUDGET_VALUES", 99 * values)
    text = perilune.report(lander_run, "report.html").read_text("utf-8")
    assert "of 1,000 episodes succeeded" in text and "Counts among 50 episodes" in text
    assert "Over all 50 episodes" in text  # the policy and the pilot alike
    assert perilune.report(lander_run, "again.html").read_text("utf-8") == text


def test_a_rocket_is_held_against_the_optimum_or_the_page_says_what_to_install(monkeypatch):
    run = perilune.train("rocket", steps=1, pictures=False)
    with monkeypatch.context() as without:
        without.setitem(sys.modules, "casadi", None)
        text = perilune.report(run, "bare.html", episodes=3).read_text("utf-8")
    assert "pip install" in text and "Optimal<br>" not in text
    pytest.importorskip("casadi", reason="the optimal extra is not installed")
    text = perilune.report(run, "whole.html", episodes=3, nominal=True).read_text("utf-8")
    assert "Optimal<br>" in text and "<td>2430" in text  # 243,038 kg


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("RUN --out RUN/config.toml", "must end in .html"),
        ("RUN nowhere --out a.html", "nowhere is not a run"),
        ("RUN --out a.html --episodes 0", "episodes must be"),
        ("RUN --out a.html --wind.enabeld true", "Did you mean"),
        ("lander --out a.html", "lander is a mission"),
    ],
)
def test_bad_input_gets_one_line_and_no_page(cli, lander_run, arguments, message):
    words = [word.replace("RUN", str(lander_run.path)) for word in arguments.split()]
    status, _, error = cli("report", *words)
    assert status == 1 and message in error and error.count("\n") == 1
    assert not Path("a.html").exists()


def test_a_report_needs_a_run():
    with pytest.raises(perilune.PeriluneError, match="at least one run"):
        perilune.report([], "a.html")


def test_a_long_line_is_thinned_and_keeps_its_spike():
    heights = np.zeros(100_000)
    heights[54_321] = 1
    line = charts.Series("line", np.arange(len(heights)), heights, "")
    (mark,) = svg.lay_out(charts.Chart("", "", [line])).marks
    numbers = mark.path[1:].replace("l", " ").replace("-", " -").split()
    x, y = np.array(numbers, int).reshape(-1, 2).cumsum(axis=0).T
    assert len(x) <= svg.MAX_POINTS + 2 and x[y.argmin()] == 543 and y.min() < 25
