"""The optimum of an ascent or a landing, for the nominal vehicle or for each episode's draws."""

import contextlib
import functools

import numpy as np

from perilune.core.errors import PeriluneError
from perilune.missions.rocket.config import MissionSettings
from perilune.missions.rocket.draws import Draws, nominal, spreads_of
from perilune.missions.rocket.optimal import Optimum
from perilune.missions.rocket.optimal.ascent import Ascent
from perilune.missions.rocket.optimal.descent import Descent
from perilune.missions.rocket.optimal.point_mass import PointMass
from perilune.missions.rocket.optimal.shooting import Shooting
from perilune.missions.rocket.records import LANDING
from perilune.missions.rocket.vehicle import stage_delta_v_m_s
from perilune.sim.compiled_scenario import CompiledScenario
from perilune.sim.records import Array
from perilune.sim.simulator import batches

GAPS = {"optimum_gap": "propellant_kg", "optimum_gap_delta_v": "delta_v_m_s"}


class Solver:
    def __init__(self, scenario: CompiledScenario) -> None:
        self.scenario, params = scenario, scenario.mission.values
        assert isinstance(scenario.settings, MissionSettings)
        self.model = PointMass(scenario.settings, params)
        self.middle, self.spreads = nominal(params), spreads_of(params)
        if not params.planet_spin_rad_s:  # then the azimuth is no matter
            self.spreads = self.spreads._replace(azimuth_rad=0.0)

    @functools.cached_property
    def flight(self) -> Shooting:
        """An ascent uses the fewest stages that reach the goal, where the engine is cut."""
        params = self.scenario.mission.values
        if params.goal == LANDING:
            return Descent(self.model)
        pad = Ascent.starting(params, self.middle)
        for stages in range(1, params.stage_count):
            if (
                sum(stage_delta_v_m_s(pad, params, index) for index in range(stages))
                > pad.outlook.ahead_m_s
            ):
                ascent = Ascent(self.model, stages)
                with contextlib.suppress(PeriluneError):
                    if ascent.solve(self.middle).figures["propellant_kg"] <= ascent.held_kg:
                        return ascent
        return Ascent(self.model, params.stage_count)

    def nominal(self) -> Optimum:
        best, held_kg = self.flight.solve(self.middle), self.flight.held_kg
        if best.figures["propellant_kg"] > held_kg:
            raise PeriluneError(
                f"The vehicle cannot reach the goal: it holds {held_kg:,.0f} kg of propellant, and "
                f"even the best flight would burn {best.figures['propellant_kg']:,.0f} kg."
            )
        return best

    def of_episode(self, seed: int) -> Optimum:
        return self.flight.solve(Draws(*self._draws(seed, 1)[0]))

    def gaps(self, seed: int, succeeded: Array, metrics: dict[str, Array]) -> dict[str, float]:
        """How far the successful episodes lay over their own optima, as a mean share.

        Each optimum is interpolated: along each drawn quantity, through a few solved flights.
        """
        draws = self._draws(seed, len(succeeded))[succeeded]
        usual = self.flight.solve(self.middle).figures
        optima = {name: np.full(len(draws), usual[name]) for name in GAPS.values()}
        for axis, spread in enumerate(self.spreads):
            if not spread:
                continue
            shares = np.linspace(-1, 1, 9 if Draws._fields[axis] == "azimuth_rad" else 3)
            points = np.add(self.middle, np.outer(shares, np.eye(len(self.middle))[axis] * spread))
            solved = [self.flight.solve(Draws(*point)).figures for point in points]
            for name, optimum in optima.items():
                curve = np.polyfit(
                    shares, [one[name] / usual[name] for one in solved], len(shares) - 1
                )
                optimum *= np.polyval(curve, (draws[:, axis] - self.middle[axis]) / spread)
        return {
            gap: float(np.mean(metrics[name][succeeded] / optima[name]) - 1)
            for gap, name in GAPS.items()
        }

    def _draws(self, seed: int, episodes: int) -> Array:
        simulator, rows = self.scenario.simulator(episodes, resets=False), []
        for count, first in batches(simulator, episodes, seed):
            simulator.reset(first, count)
            states = self.scenario.states(simulator.snapshot(np.arange(count)))
            rows.append(np.column_stack([states[name] for name in Draws._fields]))
        return np.vstack(rows)
