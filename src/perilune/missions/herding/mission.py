"""The herding game's parts, put together."""

import math

from perilune.core.tables import Tables
from perilune.missions.herding import observation, pilot, scene, task
from perilune.missions.herding.records import (
    HALF_SIDE_M,
    STEP_S,
    DroneLimits,
    OnboardParams,
    Params,
    RewardWeights,
    State,
)
from perilune.missions.herding.settings import MissionSettings
from perilune.sim.definition import Actions, Definition
from perilune.sim.records import Array

PPO_DEFAULTS = {
    "steps": 3_000_000,
    "decision_steps": 7,
    "slots": 256,
    "horizon": 16,
    "epochs": 2,
    "minibatch": 1024,
    "width": 32,
    "critic_width": 32,
    "learning_rate": 0.012,
    "entropy": 0.03,
    "discount": 0.98,
    "gae_lambda": 0.8,
    "validations": 4,
    "validation_episodes": 64,
}


def pack(settings: MissionSettings) -> Array:
    arena, autopilot, reward = settings.arena, settings.autopilot, settings.reward
    limits, weights = DroneLimits.pack(**dict(settings.drone)), dict(reward)
    weights["heading_flips"] = weights.pop("heading_factor") == "step"
    return Params.pack(
        robots=arena.robots,
        obstacles=arena.obstacles,
        needed=arena.robots_needed,
        deadline_steps=round(arena.deadline_s / STEP_S),
        limits=limits,
        by_waypoint=autopilot.actions == "waypoint",
        position_noise_m=settings.noise.position_m,
        velocity_noise_m_s=settings.noise.velocity_m_s,
        heading_noise_rad=math.radians(settings.noise.heading_deg),
        weights=RewardWeights.pack(**weights),
        onboard=OnboardParams.pack(
            limits=limits, fraction=autopilot.fraction, avoids_poles=autopilot.avoids_poles
        ),
    )


def actions(params: Params) -> Actions:
    if params.by_waypoint:
        across_m = (-HALF_SIDE_M, HALF_SIDE_M)
        return {"x_m": across_m, "y_m": across_m, "z_m": (0, params.onboard.limits.ceiling_m)}
    robots = range(params.robots)
    return ["nothing_new", *(f"{kind}_{index}" for kind in ("tap", "block") for index in robots)]


def learner_defaults(settings: MissionSettings) -> dict[str, Tables]:
    between = {"action_between": 0} if settings.autopilot.actions == "robots" else {}
    return {"ppo": between | PPO_DEFAULTS}


definition = Definition(
    state=State,
    reset=task.reset,
    step=task.step,
    success=task.Outcome.HERDED,
    actions=actions,
    step_s=STEP_S,
    reward_terms=task.Reward,
    time_limit_steps=None,
    observe=observation.observe,
    members=observation.members,
    params=Params,
    settings=MissionSettings,
    pack=pack,
    learner_defaults=learner_defaults,
    metrics=task.Metrics,
    measure=task.measure,
    columns=task.columns,
    sampled=task.sampled,
    charted_columns=("robots_home", "x_m", "y_m"),
    charted_metric="seventh_home_s",
    scene=scene.scene,
    path_scene=scene.path_scene,
    pilots={
        "idle": pilot.idle,
        "random": pilot.random,
        "heuristic": pilot.by_heuristic,
        "planner": pilot.by_plan,
    },
    pilot_params=pilot.pilot_params,
)
