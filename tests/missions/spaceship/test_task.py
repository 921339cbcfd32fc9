import itertools
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import perilune
from perilune.core.errors import InputError
from perilune.missions.spaceship import scene
from perilune.runs.config import configure
from perilune.runs.flights import record
from perilune.sim.controller import Law


def flown(preset, choices=(), **changes):
    """Take these choices, then coast. Returns the flight and its columns."""
    scenario, waiting = configure(preset, changes).scenario, iter(choices)
    coasting = np.zeros(scenario.spaces[1].shape)
    (flight,) = record(scenario, Law(lambda _: np.array([next(waiting, coasting)])), 1, 0)
    return flight, scenario.columns(flight)


EACH_STEP = {"ship": {"decision_steps": 1, "kick_steps": 1}}


def test_coasting_through_empty_space_arrives_in_380_steps():
    flight, columns = flown("spaceship-empty")
    assert (flight.outcome, columns["time_s"][-1]) == ("arrived", pytest.approx(3.8))


@pytest.mark.parametrize(("preset", "miss"), [("spaceship-flyby", 3.1), ("spaceship-pair", 0.89)])
def test_coasting_misses_by_the_known_distance(preset, miss):
    _, columns = flown(preset, **EACH_STEP, goal={"radius": 0.01})
    assert columns["distance"].min() == pytest.approx(miss, rel=0.02)


def test_thirty_early_burns_arrive_on_the_flyby():
    assert flown("spaceship-flyby", [1, 1, 1])[0].outcome == "arrived"


@pytest.mark.parametrize("choice", [0, 1, 2])
def test_the_weak_ship_crashes_even_at_full_effort(choice):
    assert flown("spaceship-weak", [choice] * 50)[0].outcome == "crashed"


def test_the_deadline_terminates_and_costs_ten():
    verdict = perilune.evaluate(
        "spaceship-empty", pilot="coast", episodes=1, settings={"world.deadline_steps": 25}
    )
    assert verdict.outcomes == {"arrived": 0, "crashed": 0, "out_of_time": 1}
    assert verdict.return_mean == pytest.approx(1.25 / 20 - 10)


@pytest.mark.parametrize(("body_x", "outcome"), [(10.3, "crashed"), (20.5, "arrived")])
def test_a_fast_ship_meets_whatever_comes_first_inside_a_step(body_x, outcome):
    pebble = {"position": [body_x, 0], "mass": 1e-6, "radius": 0.01}
    flight, _ = flown(
        "spaceship-empty", start={"velocity": [9000, 0]}, goal={"radius": 0.01}, bodies=[pebble]
    )
    assert flight.outcome == outcome


def test_the_engine_gives_exactly_the_fuel_on_board():
    ship = {"control": "thrust", "fuel": 1.234}
    _, columns = flown("spaceship-empty", [[1, 1]] * 50, ship=ship)
    assert columns["delta_v"][1] == pytest.approx(1.0)  # a diagonal is no stronger
    assert (columns["vx"][-1] - 5, columns["vy"][-1]) == pytest.approx([1.234 / 2**0.5] * 2)


def test_a_rigid_ship_thrusts_along_its_nose():
    turn = [[-1, 1], [-1, -1], [1, 0]]  # speed up and slow down through 0.4 rad, then burn
    _, columns = flown("spaceship-empty", turn, ship={"control": "nose"})
    assert (columns["vx"][-1] - 5, columns["vy"][-1]) == pytest.approx(
        (np.cos(0.4), np.sin(0.4)), abs=1e-6
    )


@pytest.mark.parametrize("preset", ["spaceship", "spaceship-3d"])
def test_sampled_fields_keep_to_the_rules(preset):
    driver = configure(preset, {}).scenario.simulator(2000, resets=True)
    driver.reset(0)
    states = driver.states()
    bodies, goals = states.system.bodies, states.goal
    distances = np.linalg.norm(goals, axis=1)
    aims = np.degrees(np.arccos((bodies["velocity"][:, 0] * goals).sum(axis=1) / 5 / distances))
    present = bodies["gm"] > 0
    places, radii = bodies["position"][present], bodies["radius"][present]
    their_goals = goals[present.nonzero()[0]]
    aside = np.linalg.norm(np.cross(places, their_goals), axis=1) / np.linalg.norm(
        their_goals, axis=1
    )
    clear = np.minimum(*(np.linalg.norm(places - end, axis=1) for end in (0, their_goals))) - radii

    assert set(present.sum(axis=1)) == {1, 2, 3, 4}
    assert (distances.min(), distances.max(), aims.max()) == pytest.approx((15, 25, 30), abs=0.05)
    assert (radii.min(), radii.max(), aside.max(), clear.min()) == pytest.approx(
        (0.5, 2, 6, 4), abs=0.02
    )
    assert np.percentile(bodies["gm"][present] / 39.319, [0, 100]) == pytest.approx(
        (0.3, 1.5), abs=0.01
    )
    assert goals[:, 2].any() == (preset == "spaceship-3d")


def test_the_policy_cannot_tell_two_bodies_apart_that_pull_alike():
    def first_observation(distance):
        body = {"position": [0, distance], "mass": distance**2 / 100, "radius": 1}
        changes = {"ship.senses": "gravity", "start.velocity": [0, 0], "bodies": [body]}
        simulator = configure("spaceship-empty", changes).scenario.simulator(1, resets=False)
        return np.split(simulator.reset(0)[0], [-simulator.critic_only])

    (seen, hidden), (other_seen, other_hidden) = first_observation(5), first_observation(10)
    np.testing.assert_allclose(seen, other_seen, rtol=1e-6)
    assert (hidden != other_hidden).any()


@pytest.mark.parametrize(
    ("dimensions", "control", "senses"),
    list(itertools.product((2, 3), ("kicks", "thrust", "nose"), ("state", "gravity"))),
)
def test_the_homing_law_arrives_in_every_kind_of_ship_where_coasting_does_not(
    dimensions, control, senses
):
    goal = [16, 5, 2 * (dimensions == 3)]
    kicks = [0.5, -0.5] + [[0, 0, 0.5], [0, 0, -0.5]] * (dimensions == 3)
    ship = {"control": control, "senses": senses, "fuel": 20}
    if control == "kicks":
        ship |= {"kicks": kicks, "kick_steps": 1}
    changes = {"world.dimensions": dimensions, "goal.position": goal, "ship": ship}
    rates = [
        perilune.evaluate("spaceship-empty", pilot=p, episodes=1, settings=changes).success_rate
        for p in ("homing", "coast")
    ]
    assert rates == [1, 0]


@pytest.mark.parametrize("preset", ["spaceship", "spaceship-3d"])
def test_coasting_rarely_crosses_a_sampled_field(preset):
    assert perilune.evaluate(preset, pilot="coast").success_rate < 0.15


@pytest.mark.parametrize(
    "preset", ["spaceship-strong", "spaceship-flyby", "spaceship", "spaceship-3d"]
)
def test_the_film_shows_the_flight_that_was_judged(preset):
    scenario = configure(preset, {}).scenario
    early_kick = Law(lambda seen: 1 * (seen[:, 0] < 1))
    (flight,) = record(
        scenario, early_kick if "strong" in preset else scenario.pilot("homing"), 1, 4
    )
    smooth, coarse = (
        scenario.states(s) for s in (scenario.smooth_snapshots(flight), flight.snapshots)
    )
    assert len(smooth) == coarse[-1].steps + 1 and coarse[-1].delta_v > 0
    np.testing.assert_array_equal(
        smooth[-1].system.bodies["position"], coarse[-1].system.bodies["position"]
    )


@pytest.mark.parametrize("preset", ["spaceship-flyby", "spaceship", "spaceship-3d"])
def test_each_kind_of_ship_is_rendered(preset):
    perilune.replay(preset, "flight.png", pilot="homing")
    colours = {colour for _, colour in Image.open("flight.png").convert("RGB").getcolors(1 << 24)}
    assert {scene.SHIP, scene.BODY, scene.GOAL, scene.FLAME} <= colours


@pytest.mark.parametrize(
    ("trial", "most_burns"),
    [("empty", 0), ("flyby", 70), ("pair", 20), ("strong", 4), ("blocked", 4)],
)
def test_the_q_table_arrives_on_each_solvable_trial(trial, most_burns):
    verdict = perilune.train(f"spaceship-{trial}", pictures=False).verdict
    assert verdict.success_rate == 1 and verdict.metrics["burns"] <= most_burns


def test_the_weak_ship_is_reported_as_a_failure(cli):
    status, out, _ = cli("train", "spaceship-weak")
    assert status == 0 and "FAILED" in out and "crashed" in out
    assert {path.name for path in Path("runs/spaceship-weak").glob("*.png")} == {
        "curve.png",
        "path.png",
        "timeline.png",
    }


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"bodies": [{"position": [5, 5], "mass": -1, "radius": 1}]}, r"bodies\[1\].mass = -1"),
        ({"bodies": [{"position": [5, 5], "mas": 1, "radius": 1}]}, "Did you mean 'mass'"),
        (
            {"bodies": [{"position": [0, 0.5], "mass": 1, "radius": 1}]},
            r"starts inside bodies\[1\]",
        ),
        ({"bodies": [{"position": [5, 5], "mass": 1e4, "radius": 1e-4}]}, "needs a radius of"),
        ({"bodies": [{"position": [5, 5], "mass": 1, "radius": 1}] * 17}, "at most 16"),
        ({"goal.position": [9, 0, 1]}, "goal.position leaves the plane"),
        ({"goal.position": [0.5, 0]}, "starts inside the goal"),
        ({"ship.kicks": ["up"]}, r"ship.kicks\[1\] = 'up'"),
        ({"draw": {"clearance": 9}}, "leave only"),
        ({"draw": {"mass": [2, 1]}}, "must come before"),
    ],
)
def test_an_impossible_field_is_refused(changes, message):
    with pytest.raises(InputError, match=message):
        configure("spaceship-empty", changes)
