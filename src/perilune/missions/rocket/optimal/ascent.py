"""The least-propellant ascent to orbit."""

import contextlib
from typing import Any

import numpy as np

from perilune.core.errors import PeriluneError
from perilune.missions.rocket.model import vehicle
from perilune.missions.rocket.optimal.point_mass import PITCH, THROTTLE, Given, Node, PointMass
from perilune.missions.rocket.optimal.shooting import Phase, Shooting
from perilune.missions.rocket.orbit import task
from perilune.missions.rocket.orbit.records import Params, State
from perilune.physics.vectors import Vector, dot, norm
from perilune.sim.records import Array

BURN_INTERVALS, SHORT_INTERVALS = 60, 20


def _phases(params: Params, stages: int) -> list[Phase]:
    """A burn for each stage, after its delay. A last stage that can stop may coast, then burn."""
    whole_s = params.onboard.scale_s
    phases, left_s, short_s = [], whole_s, whole_s / 20
    for index, stage in enumerate(params.vehicle.stages[:stages]):
        if stage["ignition_delay_s"]:
            phases.append(Phase(index, False, 4, 1.0, stage["ignition_delay_s"], fixed=True))
        burn_s = min(stage["propellant_kg"] / stage["flow_kg_s"], max(left_s, short_s))
        phases.append(Phase(index, True, BURN_INTERVALS, stage["min_throttle"], burn_s))
        left_s -= burn_s + stage["ignition_delay_s"]
    if phases[-1].least_throttle == 0:
        # Stopping is left to the coast, or the solver would wander between two ways to say it.
        phases[-1] = phases[-1]._replace(least_throttle=0.3)
        phases.append(Phase(index, False, SHORT_INTERVALS, 1.0, whole_s / 3))
        phases.append(Phase(index, True, SHORT_INTERVALS // 4, 1.0, whole_s / 100))
    return phases


class Ascent(Shooting):
    """A flight on the first `stages` stages."""

    pitch_range_rad = (-1.4, 1.9)  # any wider, and thrusting backward is a false local optimum
    goal_fields = ("goal_altitude_m", "goal_speed_m_s")
    task = task

    def __init__(self, model: PointMass, stages: int) -> None:
        super().__init__(model, _phases(model.params, stages))

    def _conditions(self, end: Node, given: Given, time_s: Any) -> list[Any]:
        params, model = self.params, self.model
        up, ahead, _ = vehicle.local_axes(end.position_m)
        misses = [
            (norm(end.position_m) - params.radius_m - self.goal[0]) / model.unit_m,
            (dot(end.velocity_m_s, up) - params.goal_climb_m_s) / model.unit_m_s,
            (dot(end.velocity_m_s, ahead) - self.goal[1]) / model.unit_m_s,
        ]
        aside = [end.position_m.z / model.unit_m, end.velocity_m_s.z / model.unit_m_s]
        conditions = [miss == 0 for miss in (misses if params.planar else misses + aside)]
        if np.isfinite(params.max_dynamic_pa):
            conditions.insert(0, self.dynamic_pa / params.max_dynamic_pa <= 1)
        return conditions

    def _guess(self, pad: State, clock_s: Array) -> tuple[Node, Array]:
        """A smooth climb, with the speed building up as the burn goes on."""
        params = self.params
        done, steps_s = clock_s / clock_s[-1], np.diff(clock_s, prepend=0)
        speed_m_s = pad.velocity_m_s[1] + (pad.goal_speed_m_s - pad.velocity_m_s[1]) * done**1.6
        radius_m = params.radius_m + pad.goal_altitude_m * done**2 * (3 - 2 * done)
        arc_rad = np.cumsum(steps_s * speed_m_s / radius_m)
        up = Vector(np.cos(arc_rad), np.sin(arc_rad), 0 * done)
        velocity_m_s = Vector(-up.y, up.x, up.z) * speed_m_s + up * np.gradient(radius_m, clock_s)
        flows_kg_s = [
            params.vehicle.stages[phase.stage]["flow_kg_s"] * phase.burns for phase in self.phases
        ]
        burnt_kg = np.cumsum(steps_s * [0, *np.repeat(flows_kg_s, self.intervals)])
        path = Node(
            up * radius_m,
            velocity_m_s,
            np.minimum(burnt_kg, self.model.unit_kg),
            done * self.model.unit_m_s,
        )
        controls = np.zeros(self.controls.shape)
        controls[PITCH], controls[THROTTLE] = 1.2 * (1 - done[1:]) ** 2, 1.0
        return path, controls

    def _columns(self, pad: State, path: Node, clock_s: Array, pitch_rad: Array) -> dict[str, Any]:
        up, ahead, _ = vehicle.local_axes(path.position_m)
        flow = path.velocity_m_s - vehicle.carried_m_s(pad, path.position_m)
        flow_rad = np.arctan2(dot(flow, up) + 1e-3, dot(flow, ahead))
        return {
            "horizontal_speed_m_s": dot(path.velocity_m_s, ahead),
            "angle_of_attack_deg": np.degrees(pitch_rad - flow_rad),
        }


def on_fewest_stages(model: PointMass) -> Ascent:
    """That reach the goal, where the engine is cut."""
    craft, pad, has_m_s = model.params.vehicle, task.starting(model.params), 0.0
    for stages in range(1, craft.stage_count):
        has_m_s += vehicle.stage_delta_v_m_s(pad, craft, stages - 1)
        if has_m_s > pad.to_go.ahead_m_s:
            ascent = Ascent(model, stages)
            with contextlib.suppress(PeriluneError):
                if ascent.solve().figures["propellant_kg"] <= ascent.held_kg:
                    return ascent
    return Ascent(model, craft.stage_count)
