"""Our missions as Gymnasium environments, single and vector."""

import dataclasses
from typing import Any, cast

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from perilune.core.errors import InputError, suggest
from perilune.core.tables import stack
from perilune.sim import catalogue
from perilune.sim.camera import FrameSimulator
from perilune.sim.compiled_scenario import CompiledScenario
from perilune.sim.driver import Driver
from perilune.sim.filmed_scenario import FilmedScenario
from perilune.sim.kernels import RESET_NEXT_STEP, RESET_SAME_STEP, REST
from perilune.sim.loading import check_scenario, read_mission
from perilune.sim.mission import Mission
from perilune.sim.records import Array
from perilune.sim.simulator import MAX_SEED

ON_ENDING = {
    AutoresetMode.NEXT_STEP: RESET_NEXT_STEP,
    AutoresetMode.SAME_STEP: RESET_SAME_STEP,
    AutoresetMode.DISABLED: REST,
}
Info = dict[str, Any]


def _scenario(preset: str, named: str | None, options: dict[str, Any]) -> CompiledScenario:
    """An option is a table of settings, or a keyword of the environment that we mirror."""
    named, kind = named or preset, catalogue.mission_of(preset)
    tables = read_mission(named)[1]
    scenario = check_scenario(tables, named)
    if scenario.kind != kind:  # the id carries its mission's time limit
        raise InputError(f"{named} is a '{scenario.kind}' mission, and this id is for '{kind}'.")
    aliases = scenario.settings.gymnasium_options
    known = [*aliases, *type(scenario.settings).model_fields]
    for option in options:
        if option.partition(".")[0] not in known:
            raise InputError(f"{named}: unknown option '{option}'. {suggest(option, known)}")
    changes = {aliases.get(option, option): value for option, value in options.items()}
    return cast(CompiledScenario, check_scenario(stack(tables, changes), named))


def _simulators(
    scenario: CompiledScenario,
    slots: int,
    mode: AutoresetMode,
    time_limit_steps: int | None = None,
    threads: int | None = None,
) -> tuple[Driver, Driver | FrameSimulator]:
    """The driver, and what to step: the driver again, or a camera on it."""
    mission = dataclasses.replace(scenario.mission, time_limit_steps=time_limit_steps)
    if not isinstance(scenario, FilmedScenario):
        driver = Driver(mission, slots, ON_ENDING[mode], threads)
        return driver, driver
    on_ending = RESET_NEXT_STEP if mode == AutoresetMode.NEXT_STEP else REST
    driver = Driver(mission, slots, on_ending, threads)
    return driver, scenario.filming(driver, mode)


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
        paint(driver.mission.scene(driver.states()[slot : slot + 1], 0, driver.mission.values))
    )


class MissionEnv(gymnasium.Env[Array, Any]):
    """One environment. `gymnasium.make` adds the time limit, so that its option for it works."""

    metadata = {"render_modes": ["rgb_array"]}  # noqa: RUF012

    def __init__(
        self,
        preset: str,
        mission: str | None = None,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        scenario = _scenario(preset, mission, options)
        self.driver, self._batch = _simulators(scenario, 1, AutoresetMode.DISABLED)
        built, self._space = scenario.mission, cast(spaces.Box, self._batch.observation_space)
        self.observation_space, self.action_space = self._space, built.action_space
        self.metadata = {**self.metadata, "render_fps": _frames_per_s(built)}
        self.render_mode = _check_render_mode(render_mode)
        self._started = self._ended = False

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Array, Info]:
        super().reset(seed=seed)
        self._ended = False
        if seed is None and self._started:
            observations = self._batch.reset_slots(0)
        else:
            seed = int(self.np_random.integers(MAX_SEED)) if seed is None else seed
            observations, self._started = self._batch.reset_slots(0, seed), True
        return _seen(observations[0], self._space), {}

    def step(self, action: Any) -> tuple[Array, float, bool, bool, Info]:
        observations, rewards, terminated, _, _ = self._batch.step((action,))
        info: Info = {"is_success": False}
        self._ended |= terminated.item()  # and it stays so until the next reset
        if ended := self._ended:
            outcome = self.driver.outcome_name(0)
            info = {"is_success": outcome == self.driver.ledger.success, "outcome": outcome}
        return _seen(observations[0], self._space), rewards.item(), ended, False, info

    def render(self) -> Any:
        return _picture(self.driver, 0) if self.render_mode else None


class MissionVectorEnv(VectorEnv[Array, Array, Array]):
    """Many environments, stepped by one compiled call."""

    metadata = MissionEnv.metadata

    def __init__(
        self,
        num_envs: int,
        preset: str,
        mission: str | None = None,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        threads: int | None = None,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        scenario, mode = _scenario(preset, mission, options), AutoresetMode(autoreset_mode)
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
