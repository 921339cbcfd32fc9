"""Scripted pilots. They see the observation, and know the rules and the drone's limits."""

import math

import numpy as np

from perilune.missions.herding import planner as planning
from perilune.missions.herding import senses
from perilune.missions.herding.autopilot import NOTHING_NEW
from perilune.missions.herding.foresight import (
    action_for,
    course_of,
    flier_of,
    meeting,
    order_in,
)
from perilune.missions.herding.heuristic import path_value
from perilune.missions.herding.records import REVERSAL_S, STEP_S, TAP_TURN_RAD, TAP_TURN_S, Params
from perilune.sim.compiling import compiled
from perilune.sim.random import Stream, integer, seed_stream
from perilune.sim.records import Array, Record

HEURISTIC_EVERY_STEPS, PLANNER_EVERY_STEPS = 10, 5  # and whenever an order is done
RANDOM_EVERY_STEPS = 50


class Briefing(Record):
    game: Params
    dice: Stream
    plan: planning.Plan


def brief(params: Array, pilot: str) -> Array:
    briefing = Briefing.pack(game=params)
    if pilot == "planner":
        briefing["plan"] = planning.make_plan(params["limits"]["tap_wait_s"][0], planning.Tuning())
    return briefing


@compiled
def _is_due(observation: Array, every_steps: int) -> bool:
    return round(observation[senses.CYCLE] / STEP_S) % every_steps == 0


@compiled
def idle(observation: Array, briefing: Briefing, action: Array) -> None:
    action[0] = NOTHING_NEW


@compiled
def random(observation: Array, briefing: Briefing, action: Array) -> None:
    """Any action, every five seconds. What it sees seeds its dice, so that a game repeats."""
    action[0] = NOTHING_NEW
    if _is_due(observation, RANDOM_EVERY_STEPS):
        seed_stream(briefing.dice, int(np.abs(observation).sum() * 1e6))
        action[0] = integer(briefing.dice, 0, 2 * briefing.game.robots + 1)


@compiled
def heuristic(observation: Array, briefing: Briefing, action: Array) -> None:
    """The one tap or block that raises a robot's value most for each second that it takes."""
    game, drone, best_rate = briefing.game, flier_of(observation), 0.0
    action[0] = NOTHING_NEW
    if order_in(observation, game.robots) and not _is_due(observation, HEURISTIC_EVERY_STEPS):
        return
    for index in range(game.robots):
        if not senses.seen_robot(observation, index).in_play:
            continue
        for blocks in (False, True):
            met = meeting(game.limits, drone, course_of(observation, index), drone.time_s, blocks)
            turn_rad, turn_s = (math.pi, REVERSAL_S) if blocks else (TAP_TURN_RAD, TAP_TURN_S)
            cos = met.cos * math.cos(turn_rad) + met.sin * math.sin(turn_rad)
            sin = met.sin * math.cos(turn_rad) - met.cos * math.sin(turn_rad)
            gain = path_value(met.x_m, met.y_m, cos, sin, met.time_s)
            gain -= path_value(met.x_m, met.y_m, met.cos, met.sin, met.time_s)
            rate = gain / (met.time_s - drone.time_s + turn_s)
            if rate > best_rate:
                action[0], best_rate = action_for(game.robots, index, blocks), rate


@compiled
def planner(observation: Array, briefing: Briefing, action: Array) -> None:
    action[0] = NOTHING_NEW
    if not order_in(observation, briefing.game.robots) or _is_due(observation, PLANNER_EVERY_STEPS):
        action[0] = planning.choose(briefing.plan, briefing.game, observation)
