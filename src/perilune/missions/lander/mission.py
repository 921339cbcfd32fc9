"""The lander's parts, put together."""

from perilune.missions.lander import TIME_LIMIT_STEPS, pilot, scene, task
from perilune.missions.lander.body import STEP_S, Params, State
from perilune.missions.lander.reference import JudgedBox2DLander
from perilune.missions.lander.settings import MissionSettings
from perilune.sim.definition import Actions, Definition
from perilune.sim.records import Array


def pack(settings: MissionSettings) -> Array:
    return Params.pack(
        gravity_m_s2=settings.world.gravity_m_s2,
        continuous=settings.engines.continuous,
        windy=settings.wind.enabled,
        wind_n=settings.wind.force_n,
        turbulence_n_m=settings.wind.torque_n_m,
    )


def actions(params: Params) -> Actions:
    if params.continuous:
        return {"main": (-1, 1), "side": (-1, 1)}
    return [choice.name.lower() for choice in task.Choice]


definition = Definition(
    state=State,
    reset=task.reset,
    step=task.step,
    success=task.Outcome.LANDED,
    actions=actions,
    step_s=STEP_S,
    reward_terms=task.Reward,
    time_limit_steps=TIME_LIMIT_STEPS,
    observe=task.observe,
    params=Params,
    settings=MissionSettings,
    pack=pack,
    metrics=task.Metrics,
    measure=task.measure,
    columns=task.columns,
    sampled=task.sampled,
    charted_columns=("x_m", "y_m", "vy_m_s", "angle_rad"),
    scene=scene.scene,
    path_scene=scene.path_scene,
    draw=scene.draw,
    pilots={"scripted": pilot.scripted},
    reference=JudgedBox2DLander,
)
