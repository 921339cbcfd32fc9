"""Puts our lander in the state of Gymnasium's, to compare them step by step."""

import copy
import math

import numpy as np

from perilune.missions.lander import body, dynamics, task
from perilune.sim.observation import Observation


def mirror(box2d, state):
    hull = box2d.lander
    sin, cos = math.sin(hull.angle), math.cos(hull.angle)
    swing_m_s = (body.HULL_CENTRE_M - body.CENTRE_M) * hull.angularVelocity
    state.x_m = hull.position.x - body.CENTRE_M * sin
    state.y_m = hull.position.y + body.CENTRE_M * cos
    state.vx_m_s = hull.linearVelocity.x + swing_m_s * cos
    state.vy_m_s = hull.linearVelocity.y + swing_m_s * sin
    state.angle_rad = hull.angle
    state.spin_rad_s = hull.angularVelocity
    state.sin = sin
    state.cos = cos
    state.wind_phase = getattr(box2d, "wind_idx", 0)
    state.turbulence_phase = getattr(box2d, "torque_idx", 0)


def one_step_errors(scenario, episodes):
    """For each step in flight under random actions: its number, and each observation's error."""
    mission = scenario.mission
    env, driver = (
        scenario.definition.reference(scenario.settings),
        scenario.simulator(1, resets=False),
    )
    driver.reset(0)
    state, params, errors = driver.states()[0], mission.values, []
    state.peak_m = -100.0  # no ground
    for seed in range(episodes):
        observation, _ = env.reset(seed=seed)
        env.action_space.seed(seed)
        while observation[1] > 0.7 and abs(observation[0]) < 0.9 and observation[1] < 2:
            action = env.action_space.sample()
            mirror(env.box2d, state)
            noise_m = copy.deepcopy(env.box2d.np_random).uniform(-1, 1, 2) * body.PX_M
            throttles = task.throttles(np.atleast_1d(action), params.continuous)
            state.main_throttle, state.side_throttle = throttles
            dynamics.blow(state, params)
            dynamics.fire_engines(state, *noise_m)
            dynamics.move(state, params)
            observation = env.step(action)[0]
            task.observe(state, params, ours := Observation())
            errors.append((env.steps, *np.subtract(ours.values, observation)))
    return np.abs(errors)
