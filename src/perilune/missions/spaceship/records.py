"""A crossing's state and params. Lengths and masses are in the field's own units."""

from enum import IntEnum
from typing import Annotated

from perilune.missions.spaceship.settings import MAX_KICKS
from perilune.physics import nbody
from perilune.physics.rigid_body import Rotor
from perilune.physics.vectors import Stored
from perilune.sim.records import Array, Record

STEP_S = 0.01
Bounds = Annotated[Array, float, 2]


class Steering(IntEnum):
    KICKS = 0
    THRUST = 1
    NOSE = 2


class Outcome(IntEnum):
    FLYING = 0
    ARRIVED = 1
    CRASHED = 2
    OUT_OF_TIME = 3


class State(Record):
    steps: int
    burns: int
    delta_v: float
    start: Stored
    goal: Stored
    thrust: Stored  # the last step's mean acceleration by the engine, in world axes
    rotor: Rotor
    system: nbody.System  # the ship is its body 0


class Sampling(Record):
    goal_distance: Bounds
    speed: float
    aim_error_rad: float
    bodies: Bounds
    gm: Bounds
    radius: Bounds
    offset: float
    clearance: float


class Engine(Record):
    decision_steps: int
    kick_steps: int
    kicks: Annotated[Array, float, MAX_KICKS + 1, 3]  # the first is no kick
    acceleration: float
    turn_acceleration_rad_s2: float
    fuel: float  # infinite where it is not limited


class Params(Record):
    dimensions: int
    deadline_steps: int
    goal: Stored
    goal_radius: float
    system: nbody.System  # at the start, unless the field is sampled
    is_sampled: bool
    sampling: Sampling
    steering: int
    choices: int  # coasting, and each kick
    feels_gravity: bool
    engine: Engine
    onboard: Engine  # as the controller believes it to be
    progress_weight: float
    failure_weight: float
    fuel_weight: float
