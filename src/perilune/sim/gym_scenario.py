"""Any Gymnasium environment as a mission: `gym:ID`."""

from __future__ import annotations

import dataclasses
import functools
import os
from collections.abc import Iterable, Iterator
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode
from pydantic import Field

from perilune.core.errors import InputError, PeriluneError
from perilune.core.tables import Tables
from perilune.sim.camera import Camera
from perilune.sim.catalogue import GYM_PREFIX
from perilune.sim.flight import Flight
from perilune.sim.gym_renderer import GymRenderer
from perilune.sim.gym_simulator import GymSimulator
from perilune.sim.records import Array
from perilune.sim.scenario import Charted, Rendering, Scenario
from perilune.sim.settings import MissionTables
from perilune.sim.simulator import Simulator

TIME_LIMIT_STEPS = 10_000  # for an environment that has none
MAX_SLOTS, MAX_FEATURES = 4096, 20_000
STRIP_FRAMES = 6


class GymSettings(MissionTables):
    environment: Tables = Field(default_factory=dict)  # keywords for `gymnasium.make`
    camera: Camera | None = None  # its pictures, in place of its observations


@dataclasses.dataclass(frozen=True)
class GymScenario(Scenario):
    is_outside = True
    verdict_episodes = 100
    flown_slots = 16

    def _options(self, **options: Any) -> Tables:
        return {"disable_env_checker": True, **self.settings.environment, **options}

    def make(self, **options: Any) -> gymnasium.Env[Any, Any]:
        try:
            env = gymnasium.make(self.kind.removeprefix(GYM_PREFIX), **self._options(**options))
        except Exception as error:  # whatever someone else's constructor raises
            raise InputError(f"{self.kind}: {' '.join(str(error).split())}") from error
        for role, space in (("observation", env.observation_space), ("action", env.action_space)):
            if not isinstance(space, spaces.Box | spaces.Discrete):
                raise InputError(
                    f"{self.kind}: its {role} space is a {type(space).__name__}, "
                    "and only Box and Discrete are supported."
                )
            unseen = role == "observation" and self.camera
            if (size := spaces.flatdim(space)) > MAX_FEATURES and not unseen:
                raise InputError(
                    f"{self.kind}: its {role} has {size:,} values; the limit is {MAX_FEATURES:,}."
                )
        if env.spec is None or env.spec.max_episode_steps is None:
            return gymnasium.wrappers.TimeLimit(env, TIME_LIMIT_STEPS)
        return env

    def _check_renders(self) -> None:
        if "rgb_array" not in self._specimen.metadata.get("render_modes", ()):
            raise PeriluneError(
                f"{self.kind} cannot be rendered: it has no 'rgb_array' render mode."
            )

    def _make_rendering(self) -> gymnasium.Env[Any, Any]:
        self._check_renders()
        # Otherwise pygame's SDL turns SIGTERM into an event that nobody reads.
        os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")
        return self.make(render_mode="rgb_array")

    @functools.cached_property
    def _specimen(self) -> gymnasium.Env[Any, Any]:
        """A closed environment, to read spaces and metadata from."""
        env = self.make()
        env.close()
        return env

    @property
    def _spaces(self) -> tuple[Any, Any]:
        return self._specimen.observation_space, self._specimen.action_space

    @property
    def charted(self) -> Charted:
        space = self._specimen.action_space
        first = int(getattr(space, "start", 0))
        return Charted(tuple(map(str, range(first, first + spaces.flatdim(space)))))

    def _simulator(self, slots: int, mode: AutoresetMode, threads: int | None) -> Simulator:
        if slots > MAX_SLOTS:
            raise InputError(
                f"{self.kind}: {slots:,} slots were asked for; the limit is {MAX_SLOTS:,}."
            )
        make = self._make_rendering if self.camera else self.make
        return GymSimulator(make, slots, resets=mode == AutoresetMode.SAME_STEP)

    def reference_simulator(self, slots: int) -> Simulator:
        return self.simulator(slots, resets=False)

    def columns(self, flight: Flight) -> dict[str, Array]:
        """Time follows the environment's frame rate, or else counts steps."""
        times_s = np.arange(len(flight.snapshots)) / (
            self._specimen.metadata.get("render_fps") or 1
        )
        observed = {f"observation_{index}": row for index, row in enumerate(flight.snapshots.T)}
        return {"time_s": times_s, **observed}

    def sampled(self, snapshots: Array) -> dict[str, Array]:
        """All that can be seen of an outside environment's start is its first observation."""
        return {f"start_observation_{index}": row for index, row in enumerate(snapshots.T)}

    def rendering(self, flight: Flight) -> Rendering:
        from PIL import Image

        self._check_renders()
        spec = gymnasium.spec(self._specimen.unwrapped.spec.id)  # type: ignore[union-attr]
        options = self._options(render_mode="rgb_array")
        discrete = isinstance(self._specimen.action_space, spaces.Discrete)
        renderer = GymRenderer(
            self.kind,
            functools.partial(gymnasium.make, spec, **options),
            flight.seed,
            flight.actions.tolist() if discrete else flight.actions,
        )

        def frames(moments: Iterable[int]) -> Iterator[Image.Image]:
            return (Image.fromarray(one).convert("RGB") for one in renderer.frames(moments))

        def strip() -> Image.Image:
            moments = np.linspace(0, len(flight.actions), STRIP_FRAMES).round().astype(int)
            rows = np.split(np.array(list(frames(moments))), 2)
            return Image.fromarray(np.vstack([np.hstack(list(row)) for row in rows]))

        return Rendering(self.columns(flight)["time_s"], frames, strip)
