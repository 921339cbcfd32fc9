"""Missions as Gymnasium environments, single and vector."""

import os
from typing import Any, cast

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.envs.registration import EnvSpec
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from perilune.core.errors import InputError, suggest
from perilune.core.tables import stack
from perilune.sim import catalogue
from perilune.sim.camera import FrameSimulator
from perilune.sim.compiled_scenario import CompiledScenario
from perilune.sim.definition import Definition
from perilune.sim.driver import Driver
from perilune.sim.idle import check_idle
from perilune.sim.loading import check_scenario, read_mission
from perilune.sim.mission import Mission
from perilune.sim.records import Array
from perilune.sim.simulator import MAX_SEED

Info = dict[str, Any]
Named = str | os.PathLike[str] | Definition


def make(mission: Named, max_episode_steps: int | None, **options: Any) -> gymnasium.Env[Any, Any]:
    """As if the mission had an id. Its simulator counts the steps too, to judge the last."""
    limit = max_episode_steps or _time_limit_steps(mission)
    given = {"mission": mission, "time_limit_steps": limit}
    spec = EnvSpec(
        "perilune/Mission-v0", f"{__name__}:MissionEnv", max_episode_steps=limit, kwargs=given
    )
    return gymnasium.make(spec, **options)


def make_vec(
    mission: Named, num_envs: int, max_episode_steps: int | None, **options: Any
) -> VectorEnv[Any, Any, Any]:
    limit = max_episode_steps or _time_limit_steps(mission)
    return MissionVectorEnv(num_envs, mission=mission, max_episode_steps=limit, **options)


def _time_limit_steps(mission: Named) -> int | None:
    return _scenario(mission, {}).definition.time_limit_steps


def _scenario(named: Named, options: dict[str, Any], preset: str | None = None) -> CompiledScenario:
    """An option is a table of settings, or a keyword of the environment that we mirror."""
    name, tables = read_mission(named)
    source = name if isinstance(named, Definition) else os.fspath(named)
    if preset and tables.get("mission") != (kind := catalogue.mission_of(preset)):
        # The id carries its mission's time limit.
        raise InputError(
            f"{source} is a '{tables.get('mission')}' mission, and this id is for '{kind}'."
        )
    scenario = check_scenario(tables, source)
    if not isinstance(scenario, CompiledScenario):
        raise InputError(f"{source} is Gymnasium's own, so make it with gymnasium.make.")
    aliases = scenario.settings.gymnasium_options
    known = [*aliases, *type(scenario.settings).model_fields]
    for option in options:
        if option.partition(".")[0] not in known:
            raise InputError(f"{source}: unknown option '{option}'. {suggest(option, known)}")
    changes = {aliases.get(option, option): value for option, value in options.items()}
    scenario = check_scenario(stack(tables, changes), source)
    check_idle(scenario, tables, changes, is_vetted=source in catalogue.presets())
    return cast(CompiledScenario, scenario)


def _simulators(
    scenario: CompiledScenario,
    slots: int,
    mode: AutoresetMode,
    time_limit_steps: int | None,
    threads: int | None = None,
) -> tuple[Driver, Driver | FrameSimulator]:
    """The driver, and what to step: the driver again, or a camera on it."""
    batch: Any = scenario.batch(slots, mode, threads)
    driver = batch.inner if scenario.camera else batch
    driver.limit_steps(time_limit_steps)
    return driver, batch


def _seen(rows: Array, space: spaces.Box) -> Array:
    """A copy of flat observations in their own shape, less what only a critic sees."""
    seen, shape = rows[..., : space.low.size].copy(), space.shape
    return seen if len(shape) == 1 else seen.reshape(*rows.shape[:-1], *shape)


def _check_render_mode(render_mode: str | None) -> str | None:
    if render_mode not in (None, "rgb_array"):
        raise InputError(f"render_mode must be 'rgb_array' or None, not {render_mode!r}.")
    return render_mode


def _frames_per_s(mission: Mission) -> int:
    return max(1, round(1 / mission.step_s))


def _picture(driver: Driver, slot: int) -> Array:
    from perilune.sim.drawing.raster import paint  # most programs never draw

    return np.array(
        paint(
            driver.mission.definition.scene(
                driver.states()[slot : slot + 1], 0, driver.mission.values
            )
        )
    )


class MissionEnv(gymnasium.Env[Array, Any]):
    """One environment. `gymnasium.make` adds the time limit, so that its option for it works."""

    metadata = {"render_modes": ["rgb_array"]}  # noqa: RUF012

    def __init__(
        self,
        preset: str | None = None,
        mission: Named | None = None,
        time_limit_steps: int | None = None,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        scenario = _scenario(mission or preset or "", options, preset)
        self.driver, self._batch = _simulators(
            scenario, 1, AutoresetMode.DISABLED, time_limit_steps
        )
        built, self._space = scenario.mission, cast(spaces.Box, self._batch.observation_space)
        self.observation_space, self.action_space = self._space, built.action_space
        self.metadata = {**self.metadata, "render_fps": _frames_per_s(built)}
        self.render_mode = _check_render_mode(render_mode)
        self._started = self._terminated = self._truncated = False

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Array, Info]:
        super().reset(seed=seed)
        self._terminated = self._truncated = False
        if seed is None and self._started:
            observations = self._batch.reset_slots(0)
        else:
            seed = int(self.np_random.integers(MAX_SEED)) if seed is None else seed
            observations, self._started = self._batch.reset_slots(0, seed), True
        return _seen(observations[0], self._space), {}

    def step(self, action: Any) -> tuple[Array, float, bool, bool, Info]:
        observations, rewards, terminated, truncated, _ = self._batch.step((action,))
        info: Info = {"is_success": False}
        self._terminated |= terminated.item()  # and it stays so until the next reset
        self._truncated |= truncated.item()
        if self._terminated or self._truncated:
            outcome = self.driver.outcome_name(0)
            info = {"is_success": outcome == self.driver.ledger.success, "outcome": outcome}
        seen = _seen(observations[0], self._space)
        return seen, rewards.item(), self._terminated, self._truncated, info

    def render(self) -> Any:
        return _picture(self.driver, 0) if self.render_mode else None


class MissionVectorEnv(VectorEnv[Array, Array, Array]):
    """Many environments, stepped by one compiled call."""

    metadata = MissionEnv.metadata

    def __init__(
        self,
        num_envs: int,
        preset: str | None = None,
        mission: Named | None = None,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        threads: int | None = None,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        scenario = _scenario(mission or preset or "", options, preset)
        mode = AutoresetMode(autoreset_mode)
        self.driver, self._batch = _simulators(scenario, num_envs, mode, max_episode_steps, threads)
        built, self._space = scenario.mission, cast(spaces.Box, self._batch.observation_space)
        self.num_envs = num_envs
        self.single_observation_space = self._space
        self.single_action_space = built.action_space
        self.observation_space = batch_space(self._space, num_envs)
        self.action_space = batch_space(built.action_space, num_envs)
        fps = _frames_per_s(built)
        self.metadata = {**self.metadata, "render_fps": fps, "autoreset_mode": mode}
        self.render_mode = _check_render_mode(render_mode)
        self._mode = mode
        self._resting = np.zeros(num_envs, bool)  # only when automatic resets are disabled
        self._started = False

    def reset(
        self, *, seed: int | list[int] | None = None, options: Info | None = None
    ) -> tuple[Array, Info]:
        """Slot i starts from `seed + i`. The option `reset_mask` picks the slots to reset."""
        mask = np.asarray((options or {}).get("reset_mask", np.ones(self.num_envs)))
        if mask.shape != (self.num_envs,):
            raise InputError(f"reset_mask must have shape ({self.num_envs},), not {mask.shape}.")
        which = np.flatnonzero(mask)
        self._resting[which] = False
        if seed is None and not self._started:
            seed = int(self.np_random.integers(MAX_SEED))
        if seed is None:
            seeds = None
        elif np.ndim(seed) == 0:
            super().reset(seed=int(seed))  # type: ignore[arg-type]
            seeds = np.add(seed, which)
        elif np.shape(seed) == (self.num_envs,):
            seeds = np.asarray(seed)[which]
        else:
            raise InputError(f"Give one seed or {self.num_envs}, not {np.size(seed)}.")
        self._started = True
        return _seen(self._batch.reset_slots(which, seeds), self._space), {}

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, Info]:
        if not self._started or (self._mode == AutoresetMode.DISABLED and self._resting.any()):
            raise gymnasium.error.ResetNeeded("Call reset() first, and after an episode's end.")
        step = self._batch.step(actions)
        ended = step.terminated | step.truncated
        info: Info = {}
        if len(slots := ended.nonzero()[0]):
            info = {"is_success": np.zeros_like(ended), "_is_success": ended}
            info["is_success"][slots] = self.driver.succeeded(slots)
            if self._mode == AutoresetMode.DISABLED:
                self._resting = ended.copy()
            elif self._mode == AutoresetMode.SAME_STEP:
                final = np.empty(self.num_envs, object)
                for slot, row in zip(slots, step.final_observation[slots], strict=True):
                    final[slot] = _seen(row, self._space)
                info = {"final_obs": final, "final_info": info}
                info |= {"_final_obs": ended.copy(), "_final_info": ended.copy()}
        observations = _seen(step.observation, self._space)
        return observations, step.reward.copy(), step.terminated.copy(), step.truncated.copy(), info

    def render(self) -> Any:
        slots = range(self.num_envs)
        return tuple(_picture(self.driver, slot) for slot in slots) if self.render_mode else None
