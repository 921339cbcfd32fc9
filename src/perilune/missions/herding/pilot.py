"""Scripted pilots. They see the observation, and know the rules and the drone's limits."""

import math

import numpy as np

from perilune.missions.herding import planner
from perilune.missions.herding.autopilot import NOTHING_NEW
from perilune.missions.herding.heuristic import path_value
from perilune.missions.herding.planner import PilotParams
from perilune.missions.herding.prediction import (
    CYCLE,
    IN_PLAY,
    action_for,
    drone_course,
    meeting,
    order_in,
    robot_course,
    seen,
)
from perilune.missions.herding.records import REVERSAL_S, STEP_S, TAP_TURN_RAD, TAP_TURN_S
from perilune.sim.compiling import compiled
from perilune.sim.random import integer, seed_stream
from perilune.sim.records import Array

HEURISTIC_EVERY_STEPS, PLANNER_EVERY_STEPS = 10, 5  # and whenever an order is done
RANDOM_EVERY_STEPS = 50


def pilot_params(params: Array, name: str) -> Array:
    told = {"robots": params["robots"], "needed": params["needed"]}
    pilot = PilotParams.pack(limits=params["onboard"]["limits"], **told)
    if name == "planner":
        planner.value_iteration()(pilot)
    return pilot


@compiled
def _is_due(observation: Array, every_steps: int) -> bool:
    return round(seen(observation, CYCLE) / STEP_S) % every_steps == 0


@compiled
def idle(observation: Array, pilot: PilotParams, action: Array) -> None:
    action[0] = NOTHING_NEW


@compiled
def random(observation: Array, pilot: PilotParams, action: Array) -> None:
    """Any action, every five seconds. What it sees seeds its stream, so that a game repeats."""
    action[0] = NOTHING_NEW
    if _is_due(observation, RANDOM_EVERY_STEPS):
        seed_stream(pilot.stream, int(np.abs(observation).sum() * 1e6))
        action[0] = integer(pilot.stream, 0, 2 * pilot.robots + 1)


@compiled
def by_heuristic(observation: Array, pilot: PilotParams, action: Array) -> None:
    """The one tap or block that raises a robot's value most for each second that it takes."""
    drone, best_rate = drone_course(observation), 0.0
    action[0] = NOTHING_NEW
    if order_in(observation, pilot.robots) and not _is_due(observation, HEURISTIC_EVERY_STEPS):
        return
    for index in range(pilot.robots):
        if not seen(observation, IN_PLAY, index):
            continue
        for blocks in (False, True):
            met = meeting(
                pilot.limits, drone, robot_course(observation, index), drone.time_s, blocks
            )
            turn_rad, turn_s = (math.pi, REVERSAL_S) if blocks else (TAP_TURN_RAD, TAP_TURN_S)
            # The heading θ becomes θ − turn.
            cos = met.cos * math.cos(turn_rad) + met.sin * math.sin(turn_rad)
            sin = met.sin * math.cos(turn_rad) - met.cos * math.sin(turn_rad)
            gain = path_value(met.x_m, met.y_m, cos, sin, met.time_s)
            gain -= path_value(met.x_m, met.y_m, met.cos, met.sin, met.time_s)
            rate = gain / (met.time_s - drone.time_s + turn_s)
            if rate > best_rate:
                action[0], best_rate = action_for(pilot.robots, index, blocks), rate


@compiled
def by_plan(observation: Array, pilot: PilotParams, action: Array) -> None:
    action[0] = NOTHING_NEW
    if not order_in(observation, pilot.robots) or _is_due(observation, PLANNER_EVERY_STEPS):
        action[0] = planner.choose(pilot, observation)
