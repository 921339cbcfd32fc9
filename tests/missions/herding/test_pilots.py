import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.integrate import quad

import perilune
from perilune.missions.herding import heuristic
from perilune.missions.herding.value_map import write_value_map

NORTH = math.pi / 2


@pytest.mark.parametrize(
    ("mission", "pilot", "home", "seventh_s"),
    [
        ("herding", "heuristic", 9.9, 150),
        ("herding", "planner", 9.9, 115),
        ("herding-slow", "planner", 9.8, 185),
    ],
)
def test_the_pilots_herd_the_robots_and_keep_off_the_poles(mission, pilot, home, seventh_s):
    metrics = perilune.evaluate(mission, pilot=pilot, episodes=40).metrics
    assert metrics["robots_home"] >= home and metrics["seventh_home_s"] <= seventh_s
    assert metrics["ended_on_pole"] == 0


def test_idle_and_random_pilots_fail_and_without_avoidance_games_end_on_poles():
    idle, random = (
        perilune.evaluate("herding", pilot=name, episodes=30) for name in ("idle", "random")
    )
    assert idle.metrics["robots_home"] < 1 < random.metrics["robots_home"] < 4
    blind = {"autopilot.avoids_poles": False}
    verdict = perilune.evaluate("herding", pilot="planner", episodes=30, settings=blind)
    assert verdict.metrics["ended_on_pole"] > 0.3


@pytest.mark.parametrize("pilot", ["random", "planner"])
def test_a_pilots_game_depends_on_its_seed_alone(pilot):
    settings = {"arena.obstacles": 5, "arena.robots": 6, "noise.position_m": 0.05}
    alone = [
        perilune.evaluate("herding", pilot=pilot, episodes=1, seed=seed, settings=settings)
        for seed in range(3)
    ]
    together = perilune.evaluate("herding", pilot=pilot, episodes=3, settings=settings)
    assert together.return_mean == pytest.approx(np.mean([one.return_mean for one in alone]))


@given(st.floats(-3, 3), st.floats(-3, 3), st.floats(-3.1, 3.1), st.floats(0, 600))
def test_the_value_is_the_integral_of_place_and_heading_along_the_path(x, y, heading, time_s):
    reversal_s = 20 - time_s % 20

    def rate(later_s):
        driven_m = 0.33 * (later_s if later_s < reversal_s else 2 * reversal_s - later_s)
        at_x, at_y = x + driven_m * math.cos(heading), y + driven_m * math.sin(heading)
        aim = (math.atan2(10 - at_y, -10 - at_x) + math.atan2(10 - at_y, 10 - at_x)) / 2
        off = math.remainder(aim - heading - math.pi * (later_s >= reversal_s), math.tau)
        return (at_y + 10) ** 2 - (5 - at_x) ** 2 - (5 + at_x) ** 2 + 100 * (math.pi - abs(off))

    exact = quad(rate, 0, 20, points=[reversal_s])[0]
    assert heuristic.value(x, y, heading, time_s) == pytest.approx(exact, abs=40)


def test_the_robot_that_a_tap_turns_toward_the_goal_gains_most():
    poses = [(0, 0, NORTH), (0, 0, NORTH + math.pi / 4), (0, 0, 0)]
    assert [heuristic.gain(*pose, 3) > 0 for pose in poses] == [False, True, False]
    assert heuristic.best_robot(poses, 3) == 1
    assert heuristic.best_robot(poses[:1], 3) is None
    assert heuristic.best_robot(poses[:1], 19, math.pi) == 0  # it is about to reverse


def test_the_value_map_and_the_arena_are_rendered(tmp_path):
    write_value_map("value.png", heading_deg=135, time_s=5)
    perilune.replay("herding", "game.png", pilot="planner")
    for name in ("value.png", "game.png"):
        assert len(Image.open(name).getcolors(1 << 24)) > 100
