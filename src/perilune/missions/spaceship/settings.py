"""The spaceship's settings. Lengths and masses are in the field's own units; time is in seconds."""

import math
from typing import Annotated, Literal, Self, TypeVar

from pydantic import AfterValidator, Field, model_validator

from perilune.core.settings import Settings
from perilune.sim.settings import MissionTables

MAX_BODIES, MAX_KICKS = 16, 32
MIN_FALL_TIME_S = 1e-5  # a denser body would need thousands of substeps in each step

Number = TypeVar("Number", int, float)


def _ordered(bounds: tuple[Number, Number]) -> tuple[Number, Number]:
    if bounds[0] > bounds[1]:
        raise ValueError(f"the least, {bounds[0]}, must come before the most, {bounds[1]}.")
    return bounds


Signed = Annotated[float, Field(ge=-1e4, le=1e4)]
Positive = Annotated[float, Field(gt=0, le=1e4)]
Coordinates = Annotated[list[Signed], Field(min_length=2, max_length=3)]
Range = Annotated[tuple[Positive, Positive], AfterValidator(_ordered)]
BodyCount = Annotated[int, Field(ge=0, le=MAX_BODIES)]


class WorldSettings(Settings):
    dimensions: Literal[2, 3] = 2
    gravitational_constant: Positive = 39.319
    deadline_steps: int = Field(500, ge=1, le=100_000)  # of 0.01 s


class StartSettings(Settings):
    position: Coordinates = Field([0.0, 0.0])
    velocity: Coordinates = Field([5.0, 0.0])


class GoalSettings(Settings):
    position: Coordinates = Field([20.0, 0.0])
    radius: Positive = 1.0


class BodySettings(Settings):
    position: Coordinates
    mass: Positive
    radius: Positive
    velocity: Coordinates = Field([0.0, 0.0])


class DrawSettings(Settings):
    """A field for each episode, in place of the start, the goal's position and the bodies."""

    goal_distance: Range = (15.0, 25.0)
    speed: Positive = 5.0
    aim_error_deg: float = Field(30.0, ge=0, le=180)
    bodies: Annotated[tuple[BodyCount, BodyCount], AfterValidator(_ordered)] = (1, 4)
    mass: Range = (0.3, 1.5)
    radius: Range = (0.5, 2.0)
    offset: Positive = 6.0  # the furthest that a centre lies from the line to the goal
    clearance: Positive = 4.0  # the least from a surface to the start or the goal

    @model_validator(mode="after")
    def _has_room(self) -> Self:
        room = math.hypot(self.goal_distance[0] / 2, self.offset)
        if 1.05 * (needed := self.clearance + self.radius[1]) > room:
            raise ValueError(
                f"a body must lie {needed:g} from the start and the goal, but goal_distance and "
                f"offset leave only {room:.3g}."
            )
        return self


class ShipSettings(Settings):
    control: Literal["kicks", "thrust", "nose"] = "kicks"
    senses: Literal["state", "gravity"] = "state"
    decision_steps: int = Field(10, ge=1, le=10_000)
    # With "kicks": each choice's change in velocity. A plain number is along y.
    kicks: list[Signed | Coordinates] = Field([1.0, -1.0], min_length=1, max_length=MAX_KICKS)
    kick_steps: int = Field(1, ge=1)  # a kick is given in this many of a decision's steps
    acceleration: Positive = 10.0  # with "thrust" and "nose"
    turn_acceleration_rad_s2: float = Field(40.0, gt=0, le=100)  # with "nose"
    fuel: Positive | None = None  # the Δv on board; unlimited if not given


class RewardSettings(Settings):
    progress: Signed = 1.0  # for closing the whole starting distance
    failure: Signed = -10.0  # for a crash or the deadline
    fuel: Signed = -0.02  # for a unit of Δv


class MissionSettings(MissionTables):
    world: WorldSettings = WorldSettings()
    start: StartSettings = StartSettings()
    goal: GoalSettings = GoalSettings()
    bodies: list[BodySettings] = Field([], max_length=MAX_BODIES)
    draw: DrawSettings | None = None
    ship: ShipSettings = ShipSettings()
    reward: RewardSettings = RewardSettings()

    @model_validator(mode="after")
    def _is_flyable(self) -> Self:
        vectors = {f"start.{key}": value for key, value in self.start}
        vectors |= {"goal.position": self.goal.position}
        vectors |= {"ship.kicks": max(map(kick_vector, self.ship.kicks), key=lambda v: abs(v[2]))}
        for number, body in enumerate(self.bodies, 1):
            vectors[f"bodies[{number}].position"] = body.position
            vectors[f"bodies[{number}].velocity"] = body.velocity
            if math.dist(in_3d(body.position), in_3d(self.start.position)) <= body.radius:
                raise ValueError(f"the ship starts inside bodies[{number}].")
        for key, vector in vectors.items():
            if self.world.dimensions == 2 and in_3d(vector)[2]:
                raise ValueError(f"{key} leaves the plane. Set world.dimensions = 3.")
        if self.ship.kick_steps > self.ship.decision_steps:
            raise ValueError("ship.kick_steps cannot be more than ship.decision_steps.")

        sizes = [(body.mass, body.radius) for body in self.bodies]
        distance = math.dist(in_3d(self.goal.position), in_3d(self.start.position))
        if self.draw:
            sizes, distance = [(self.draw.mass[1], self.draw.radius[0])], self.draw.goal_distance[0]
            if (
                self.bodies
                or self.start != StartSettings()
                or self.goal.position != GoalSettings().position
            ):
                raise ValueError(
                    "[draw] places the start, the goal and the bodies: give it or them."
                )
            if self.ship.senses == "state":
                raise ValueError(
                    'with [draw], set ship.senses = "gravity": the state shows no goal.'
                )
        if distance <= self.goal.radius:
            raise ValueError("the ship starts inside the goal.")
        for mass, radius in sizes:
            least = (self.world.gravitational_constant * mass * MIN_FALL_TIME_S**2) ** (1 / 3)
            if radius < least:
                raise ValueError(f"a body of mass {mass:g} needs a radius of {least:.2g} or more.")
        return self

    def idle_settings(self) -> dict[str, str]:
        control = self.ship.control
        unused = {
            "kicks": ("acceleration", "turn_acceleration_rad_s2"),
            "thrust": ("kicks", "kick_steps", "turn_acceleration_rad_s2"),
            "nose": ("kicks", "kick_steps"),
        }
        idle = {f"ship.{name}": f'ship.control is "{control}"' for name in unused[control]}
        if not (self.draw.bodies[1] if self.draw else self.bodies):
            of_bodies = ("draw.mass", "draw.radius", "draw.offset", "draw.clearance")
            for key in ("world.gravitational_constant", *(of_bodies if self.draw else ())):
                idle[key] = "the field has no bodies"
        return idle


def in_3d(coordinates: list[float]) -> list[float]:
    return [*coordinates, 0.0][:3]


def kick_vector(kick: float | list[float]) -> list[float]:
    return in_3d(kick if isinstance(kick, list) else [0.0, kick])
