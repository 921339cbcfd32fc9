"""One of our missions, seen through its camera. Its `scene.py` has a compiled `draw`."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, cast

import numpy as np
from gymnasium.vector import AutoresetMode

from perilune.sim import catalogue
from perilune.sim.camera import FLOWN_SLOTS, FrameSimulator
from perilune.sim.compiled_scenario import CompiledScenario
from perilune.sim.drawing.frames import SIDE_PX, frame_space
from perilune.sim.gym_simulator import GymSimulator
from perilune.sim.records import Array
from perilune.sim.shapes import Colour
from perilune.sim.simulator import Simulator, Space

if TYPE_CHECKING:
    from perilune.sim.driver import Driver

View = tuple[float, float, float]  # the left, the top, and pixels per unit


@dataclasses.dataclass(frozen=True)
class FilmedScenario(CompiledScenario):
    @property
    def spaces(self) -> tuple[Space, Space]:
        return frame_space(), self.mission.action_space

    def simulator(self, slots: int, *, resets: bool, threads: int | None = None) -> Simulator:
        from perilune.sim.driver import Driver
        from perilune.sim.kernels import REST

        driver = Driver(self.mission, slots if resets else min(slots, FLOWN_SLOTS), REST, threads)
        return self.filming(driver, AutoresetMode.SAME_STEP if resets else AutoresetMode.DISABLED)

    def reference_simulator(self, slots: int) -> Simulator:
        inner = cast(GymSimulator, super().reference_simulator(slots))
        return FrameSimulator(inner, inner.shoot, AutoresetMode.DISABLED)

    def filming(self, driver: Driver, mode: AutoresetMode) -> FrameSimulator:
        """The camera stands still, on the central square of the mission's scene."""
        scene = self.mission.scene(driver.states(), 0, self.mission.values)
        (left, bottom), (right, top) = scene.lower_left, scene.upper_right
        side = min(right - left, top - bottom)
        view = (left + right - side) / 2, (bottom + top + side) / 2, SIDE_PX / side
        draw = catalogue.folder(self.kind).module("scene").draw
        shoot = functools.partial(_shoot, draw, driver, view, scene.background)
        return FrameSimulator(driver, shoot, mode)


def _shoot(
    draw: Callable[..., None], driver: Driver, view: View, sky: Colour, slots: Array, frames: Array
) -> None:
    _camera_kernel(draw)(driver.records, slots, frames, view, sky)


@functools.cache
def _camera_kernel(draw: Callable[..., None]) -> Callable[..., None]:
    from perilune.sim.compiling import kernel
    from perilune.sim.drawing.coverage import Canvas, clear, fill

    def shoot(records: Array, slots: Array, frames: Array, view: View, sky: Colour) -> None:
        steps = np.zeros((SIDE_PX, SIDE_PX))
        for slot in slots:
            canvas = Canvas(frames[slot], steps, *view)
            clear(canvas, sky)
            draw(records[slot].state, fill, canvas)

    return kernel(shoot)
