"""A test for each rule of the arena, with the rule's own numbers written out."""

import math
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from perilune.core.errors import InputError
from perilune.missions.herding import dynamics
from perilune.missions.herding.records import Order, Status
from perilune.runs.config import configure

NORTH = math.pi / 2
WAYPOINTS = {"autopilot.actions": "waypoint"}


class Game:
    """One game whose robots stand where the test puts them: (x, y, heading) each."""

    def __init__(self, *poses, seed=0, obstacles=0, drone=None, **changes):
        changes = {key.replace("__", "."): value for key, value in changes.items()}
        changes |= {"arena.robots": len(poses) or 10, "arena.obstacles": obstacles}
        self.driver = configure("herding", changes).scenario.simulator(1, resets=False)
        self.driver.reset(seed)
        self.state = self.driver.states()[0]
        self.robots, self.drone = self.state.robots, self.state.drone
        self.obstacles = self.state.obstacles
        for robot, (x, y, heading) in zip(self.robots, poses, strict=False):
            robot.x_m, robot.y_m = x, y
            dynamics.set_heading(robot, heading)
        if drone:
            for thing in (self.drone, self.state.target):
                thing.x_m, thing.y_m, thing.z_m = drone

    def run(self, seconds, action=0):
        for _ in range(round(seconds * 10)):
            self.last = self.driver.step([action])
        return self

    def until(self, happened, action=0, most_s=30):
        for _ in range(most_s * 10):
            self.run(0.1, action)
            if happened():
                return self
        raise AssertionError("it never happened")

    @property
    def seen(self):
        names = [one.name for one in self.driver.mission.inputs]
        return dict(zip(names, self.driver.observe()[0], strict=True))

    @property
    def terms(self):
        return dict(
            zip(self.driver.ledger.reward_terms, self.driver.records["term_sums"][0], strict=True)
        )


def turned_deg(robot, before_rad):
    """Clockwise."""
    return math.degrees(before_rad - robot.heading_rad) % 360


def test_ten_robots_start_on_a_one_metre_circle_facing_out_and_the_drone_at_the_edge():
    game = Game(obstacles=4)
    robots = game.robots[:10]
    np.testing.assert_allclose([robots.x_m, robots.y_m], [robots.cos, robots.sin])
    np.testing.assert_allclose(np.diff(np.unwrap(robots.heading_rad)), math.tau / 10)
    assert (game.drone.x_m, game.drone.y_m, game.drone.z_m) == (-10, 0, 0)


def test_a_robot_drives_at_a_third_of_a_metre_a_second():
    assert Game((0, 0, 0)).run(4).robots[0].x_m == pytest.approx(4 * 0.33)


def test_a_robot_veers_by_up_to_20_degrees_over_085_s_at_multiples_of_5_s():
    veers = []
    for seed in range(60):
        game = Game((0, 0, 0), seed=seed).run(5)
        assert game.robots[0].heading_rad == 0
        part = game.run(0.4).robots[0].heading_rad
        veers.append(game.run(0.5).robots[0].heading_rad)
        assert part == pytest.approx(veers[-1] * 0.4 / 0.85)
        assert game.run(4.1).robots[0].heading_rad == veers[-1]
    assert -20 <= np.degrees(min(veers)) < -17 and 17 < np.degrees(max(veers)) <= 20


def test_every_20_s_a_robot_stops_and_turns_about_clockwise_in_215_s():
    game = Game((0, 0, 0))
    for _ in range(2):
        robot = game.until(lambda: game.state.steps % 200 == 0).robots[0]
        x, y, heading = robot.x_m, robot.y_m, robot.heading_rad
        game.run(1)
        assert turned_deg(robot, heading) == pytest.approx(180 / 2.15)
        game.run(2)
        assert turned_deg(robot, heading) == pytest.approx(180)
        assert math.hypot(robot.x_m - x, robot.y_m - y) == pytest.approx(0.33 * 0.85)


def test_a_tap_turns_a_robot_45_degrees_clockwise_in_054_s_and_leaves_its_clock():
    game = Game((0, 0, NORTH), drone=(0, -0.5, 0.4))
    robot = game.until(lambda: game.state.taps, action=1).robots[0]
    x = robot.x_m
    game.run(1)
    assert turned_deg(robot, NORTH) == pytest.approx(45)
    assert robot.x_m - x == pytest.approx(0.33 * 0.46 * math.sqrt(0.5))
    game.until(lambda: robot.turn_rad > 0)
    assert (game.state.steps, game.state.taps) == (200, 1)


@pytest.mark.parametrize(
    ("across_m", "height_m", "relative_m_s", "sinking_m_s", "taps"),
    [
        (0.149, 0.199, 0.49, 0, True),
        (0.151, 0.199, 0, 0, False),
        (0, 0.201, 0, 0, False),
        (0, 0.199, 0.51, 0, False),
        (0, 0.199, 0, 0.51, False),
    ],
)
def test_a_tap_must_be_near_low_and_gentle(across_m, height_m, relative_m_s, sinking_m_s, taps):
    game = Game((0, 0, 0), drone=(0, across_m, height_m))
    game.drone.vx_m_s, game.drone.vz_m_s = 0.33 + relative_m_s, -sinking_m_s
    assert (dynamics.tap(game.state, game.driver.mission.values) == 0) == taps


def test_a_tap_during_a_turn_is_ignored():
    game = Game((0, 0, 0), drone=(0, 0, 0.15))
    game.robots[0].turn_rad, game.robots[0].turn_rad_s = math.pi, math.pi / 2.15
    assert turned_deg(game.run(3).robots[0], 0) == pytest.approx(180)
    assert (game.state.taps, game.drone.armed) == (0, False)


@pytest.mark.parametrize(("risen_m", "taps"), [(0.39, 1), (0.4, 2)])
def test_the_drone_must_rise_03_m_above_the_top_to_tap_again(risen_m, taps):
    game = Game((0, 0, 0), drone=(0, 0, 0.15), **WAYPOINTS)
    for height_m in [0.15] * 3 + [risen_m] * 4 + [0.15] * 5:
        game.run(0.1, (game.robots[0].x_m + 0.03, game.robots[0].y_m, height_m + 1e-6))
    assert game.state.taps == taps


@pytest.mark.parametrize(("wait_s", "apart_s"), [(0, 0.7), (3, 3)])
def test_taps_follow_each_other_no_sooner_than_the_wait(wait_s, apart_s):
    game = Game((0, 0, 0), drone=(0, 0, 0.4), drone__tap_wait_s=wait_s)
    first = game.until(lambda: game.state.taps == 1, action=1).state.steps
    second = game.until(lambda: game.state.taps == 2, action=1).state.steps
    assert (second - first) / 10 == pytest.approx(apart_s, abs=0.11)
    assert (second - first) / 10 >= wait_s


def test_a_reversal_that_falls_in_a_turn_waits():
    game = Game((0, 0, 0)).run(19.8)
    robot = game.robots[0]
    heading, x = robot.heading_rad, robot.x_m
    robot.turn_rad, robot.turn_rad_s = math.pi / 4, math.pi / 4 / 0.54
    game.run(0.3)
    assert game.seen["robot_turn_rad"] == pytest.approx(math.pi * (1 + 0.24 / 0.54 / 4))
    assert game.run(2.3).robots[0].x_m == x  # 0.54 + 2.15 s have not passed
    assert turned_deg(game.run(0.1).robots[0], heading) == pytest.approx(225)
    assert robot.x_m != x


def test_contact_in_front_turns_a_robot_about_and_contact_behind_does_not():
    head_on = Game((-0.5, 0, 0), (0.5, 0, math.pi)).run(4)
    np.testing.assert_allclose(head_on.robots.cos[:2], [-1, 1])
    in_line = Game((0, 0, 0), (0.3, 0, 0)).run(4)
    np.testing.assert_allclose(in_line.robots.cos[:2], [-1, 1])


@pytest.mark.parametrize(("height_m", "cos"), [(0, -1), (0.4, 1)])
def test_a_landed_drone_turns_a_robot_about_and_a_flying_one_does_not(height_m, cos):
    game = Game((0, 0, 0), drone=(1, 0, height_m)).run(1.4)
    assert game.robots[0].turn_rad == 0  # they touch at 0.35 + 0.17 m, after 1.45 s
    assert game.run(3).robots[0].cos == pytest.approx(cos)


@pytest.mark.parametrize(
    ("pose", "status"),
    [
        ((0, 9.99, NORTH), Status.HOME),
        ((0, -9.99, -NORTH), Status.LOST),
        ((9.99, 9, 0), Status.LOST),
        ((-9.99, 0, math.pi), Status.LOST),
    ],
)
def test_a_robot_whose_centre_crosses_an_edge_is_home_or_lost(pose, status):
    game = Game(pose, (0, 0, 0)).run(0.1)
    assert game.robots[0].status == status
    assert (game.terms["home"], game.terms["lost"]) == (
        (1, 0) if status == Status.HOME else (0, -1)
    )
    assert not any(value for name, value in game.seen.items() if re.match(r"robot.*\[0]", name))


@pytest.mark.parametrize(("home", "outcome"), [(7, "herded"), (6, "out_of_time")])
def test_seven_home_is_a_success_and_play_goes_on(home, outcome):
    poses = [(index - 5, 9.9 if index < home else 0, NORTH) for index in range(10)]
    game = Game(*poses, arena__deadline_s=4)
    game.until(lambda: game.last.terminated[0])
    metrics = game.driver.ledger.metrics_in(game.driver.take_tallies()[0])
    assert (game.state.steps, game.driver.outcome_name(0)) == (40, outcome)
    assert metrics["robots_home"] == home
    assert metrics["seventh_home_s"] == pytest.approx(0.4 if home == 7 else 4)


def test_a_game_lasts_600_s():
    game = Game()
    game.until(lambda: game.last.terminated[0], most_s=601)
    assert (game.state.steps, game.last.truncated[0]) == (6000, False)


@pytest.mark.parametrize("count", [4, 5])
def test_obstacles_circle_clockwise_at_5_m_with_poles_of_1_to_2_m(count):
    game = Game((9, 0, NORTH), obstacles=count)
    poles = game.obstacles[:count]
    before = poles.x_m + 1j * poles.y_m
    np.testing.assert_allclose(np.angle(before[1:] / before[:-1]), math.tau / count)
    game.run(10)
    np.testing.assert_allclose(poles.x_m + 1j * poles.y_m, before * np.exp(-3.3j / 5))
    np.testing.assert_allclose(abs(before), 5)
    assert ((poles.pole_m >= 1) & (poles.pole_m <= 2)).all()


def test_an_obstacle_waits_while_it_is_blocked():
    game = Game((0, 0, 0), obstacles=1, drone=(5, -1, 0), autopilot__avoids_poles=False)
    pole = game.obstacles[0]
    pole.x_m, pole.y_m = 5, 0
    assert game.run(4).obstacles[0].y_m == pytest.approx(-0.5, abs=0.04)
    game.drone.x_m = game.state.target.x_m = 8
    assert game.run(1).obstacles[0].y_m < -0.8


def _through_a_pole(height_m, **changes):
    game = Game((0, 0, 0), obstacles=1, drone=(0, 0, height_m), **WAYPOINTS, **changes)
    pole, hits = game.obstacles[0], []
    for goal_m in (9, 0):
        for _ in range(60):
            pole.x_m, pole.y_m = 5, 0
            game.run(0.1, (goal_m, 0, height_m))
        hits.append(game.state.pole_hits)
    return game, hits


def test_the_second_hit_on_a_pole_ends_the_game_however_fast_the_drone():
    fast = {"drone__speed_m_s": 20, "drone__acceleration_m_s2": 20}
    game, hits = _through_a_pole(0.9, autopilot__avoids_poles=False, **fast)
    assert (hits, game.driver.outcome_name(0)) == ([1, 2], "hit_poles")


def test_the_drone_clears_a_pole_above_it_or_by_its_autopilot():
    assert _through_a_pole(2.1, autopilot__avoids_poles=False)[1] == [0, 0]
    game, hits = _through_a_pole(0.9)
    assert hits == [0, 0] and abs(game.drone.x_m) < 0.01


@given(st.integers(0, 1000), st.sampled_from([1, 3]))
def test_the_drone_keeps_its_limits_and_tilts_to_accelerate(seed, top_m_s):
    game = Game(obstacles=4, seed=seed, drone__speed_m_s=top_m_s, **WAYPOINTS)
    places = [(-10, 0, 0)] * 2
    for goal in np.random.default_rng(seed).uniform((-10, -10, -1), (10, 10, 5), (4, 3)):
        for _ in range(35):
            places.append((game.run(0.1, goal).drone.x_m, game.drone.y_m, game.drone.z_m))
            assert math.tan(game.seen["pitch_rad"]) == pytest.approx(game.drone.ax_m_s2 / 9.81)
    speeds, heights = np.diff(places, axis=0) * 10, np.array(places)[:, 2]
    pulls = np.hypot(*np.diff(speeds, axis=0).T[:2]) * 10
    assert np.hypot(*speeds.T[:2]).max() <= top_m_s + 1e-9
    assert pulls[heights[1:-1] >= 0.1].max(initial=0) <= 3 + 1e-9  # the ground stops it at once
    assert abs(speeds[:, 2]).max() <= 1 + 1e-9 and 0 <= heights.min() <= heights.max() <= 3


def test_a_block_lands_in_the_robots_path_and_turns_it_once():
    game = Game((0, 0, 0), drone=(-2, 1, 0.4)).run(0.1, action=2)
    game.until(lambda: game.state.blocks)
    assert game.drone.z_m == 0
    assert game.drone.x_m - game.robots[0].x_m == pytest.approx(0.5, abs=0.04)
    assert (game.run(6).state.blocks, game.state.taps) == (1, 0)


def test_nothing_new_keeps_the_target_and_a_choice_can_change_in_flight():
    game = Game((8, 0, NORTH), (-8, 0, NORTH), drone=(0, 0, 0.4)).run(0.1, action=1).run(1.4)
    assert game.drone.vx_m_s > 2.9 and game.seen["robot_to_tap[0]"]
    assert game.run(0.1, action=2).drone.vx_m_s > 2.6  # it has to brake
    game.until(lambda: game.state.taps)
    assert game.robots[1].turn_rad == math.pi / 4


def test_a_fraction_ends_short_of_a_far_robot_and_choosing_again_arrives():
    game = Game((8, 0, NORTH), drone=(0, 0, 0.4), autopilot__fraction=0.25).run(0.1, action=1)
    assert (game.run(4).drone.x_m, game.state.target.order) == (pytest.approx(2), Order.WAYPOINT)
    game.until(lambda: game.state.taps, action=1)


def test_noise_has_its_size_on_all_that_is_seen_and_changes_nothing_else():
    noise = {"noise__position_m": 0.1, "noise__velocity_m_s": 1, "noise__heading_deg": 5}
    clear, blurred = Game((0, 0, 0), obstacles=1), Game((0, 0, 0), obstacles=1, **noise)
    sizes = dict.fromkeys(("x_m", "z_m", "target_y_m", "obstacle_x_m[0]", "robot_y_m"), 0.1)
    sizes |= dict.fromkeys(("vx_m_s", "vz_m_s", "obstacle_vy_m_s[0]", "robot_vx_m_s"), 1)
    errors = []
    for _ in range(600):
        true, seen = clear.run(0.1, 1).seen, blurred.run(0.1, 1).seen
        assert blurred.driver.observe()[0] in blurred.driver.observation_space
        headings = [s["robot_heading_cos"] + 1j * s["robot_heading_sin"] for s in (seen, true)]
        errors.append(
            [*(seen[name] - true[name] for name in sizes), np.angle(np.divide(*headings))]
        )
    in_sigmas = np.divide(errors, [*sizes.values(), math.radians(5)])
    np.testing.assert_allclose(in_sigmas.std(axis=0), 1, atol=0.12)
    np.testing.assert_allclose(in_sigmas.mean(axis=0), 0, atol=0.15)
    assert np.asarray(blurred.robots[0]) == np.asarray(clear.robots[0])


def test_the_drone_lands_neither_at_speed_nor_on_a_robot():
    game = Game((9, 9, math.pi), drone=(0, 0, 0.1), **WAYPOINTS)
    game.drone.vx_m_s = 3
    game.until(lambda: game.drone.z_m == 0, action=(0.25, 0, 0))
    assert math.hypot(game.drone.vx_m_s, game.drone.vy_m_s) <= 0.5 and game.state.steps > 8
    game = Game((0, 0, 0), drone=(0, 0.3, 0.1), **WAYPOINTS)
    game.until(lambda: game.drone.z_m == 0, action=(0, 0.3, 0))
    assert math.hypot(game.robots[0].x_m, 0.3) == pytest.approx(0.52 + 0.015, abs=0.015)


def test_a_veer_that_falls_in_a_turn_is_dropped():
    game = Game((0, 0, 0)).run(4.8)
    game.robots[0].turn_rad, game.robots[0].turn_rad_s = math.pi / 4, math.pi / 4 / 0.54
    assert turned_deg(game.run(3).robots[0], 0) == pytest.approx(45)


def test_an_obstacle_turns_a_robot_about_and_waits_for_it():
    game = Game((5, -0.5, NORTH), obstacles=1)
    pole = game.obstacles[0]
    pole.x_m, pole.y_m = 5, 0
    waits_at_m = game.run(0.5).obstacles[0].y_m
    assert game.run(1.5).obstacles[0].y_m == waits_at_m < 0
    assert game.run(2).robots[0].sin == pytest.approx(-1) and pole.y_m < waits_at_m


@pytest.mark.parametrize(("apart_m", "hits"), [(0.399, 1), (0.402, 0)])
def test_a_pole_is_hit_within_the_sum_of_the_radii_and_that_costs(apart_m, hits):
    game = Game((0, 0, 0), obstacles=1, drone=(5 + apart_m, 0, 0.9), autopilot__avoids_poles=False)
    game.obstacles[0].x_m, game.obstacles[0].y_m = 5, 0
    assert (game.run(1).state.pole_hits, game.terms["pole"]) == (hits, -hits)


def test_a_game_whose_robots_have_all_left_is_a_failure_if_too_few_are_home():
    game = Game((0, 9.99, NORTH), (0, -9.99, -NORTH)).run(0.1)
    assert (game.last.terminated[0], game.driver.outcome_name(0)) == (True, "too_few")


@pytest.mark.parametrize(("factor", "at_3_s", "at_13_s"), [("step", 1, -1), ("linear", 0.7, -0.3)])
def test_each_reward_term_has_its_formula(factor, at_3_s, at_13_s):
    weights = {
        f"reward__{name}": 10 for name in ("motion", "clustering", "place", "heading", "haste")
    }
    for steps, sign in ((30, at_3_s), (130, at_13_s)):
        game = Game(
            (0, 2 - 0.033, NORTH),
            (3, -2 - 0.033, NORTH),
            reward__heading_factor=factor,
            reward__clustering_reference_m2=40,
            **weights,
        )
        game.state.steps = steps - 1
        terms = game.run(0.1).terms
        assert terms["motion"] == pytest.approx(
            0.33 + 10 * (math.hypot(3, 12.033) - math.hypot(3, 12))
        )
        assert terms["clustering"] == pytest.approx(40 - 25)
        assert terms["place"] == pytest.approx(12**2 - 50 + 8**2 - 2**2 - 8**2)
        assert (terms["heading"], terms["haste"]) == pytest.approx((2 * sign, 1))


def test_the_observation_grows_by_one_part_for_each_robot():
    sizes = [len(Game(*[(0, 0, 0)] * robots).seen) for robots in (1, 2, 32)]
    assert np.diff(sizes).tolist() == [15, 30 * 15]


@pytest.mark.parametrize(
    "change", [{"arena.robots": 33}, {"arena.needed": 11}, {"autopilot.fraction": 0}]
)
def test_impossible_settings_are_refused_by_name(change):
    with pytest.raises(InputError, match=next(iter(change)).partition(".")[2]):
        configure("herding", change)
