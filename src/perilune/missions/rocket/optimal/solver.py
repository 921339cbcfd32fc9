"""The optimum of an ascent or a landing, for the nominal vehicle or for each episode's own."""

import functools

import numpy as np

from perilune.core.errors import PeriluneError
from perilune.missions.rocket.optimal.ascent import on_fewest_stages
from perilune.missions.rocket.optimal.descent import Descent
from perilune.missions.rocket.optimal.point_mass import PointMass
from perilune.missions.rocket.optimal.shooting import Shooting
from perilune.sim.compiled_scenario import CompiledScenario
from perilune.sim.optimum import Optimum
from perilune.sim.records import Array
from perilune.sim.simulator import batches

GAPS = {"optimum_gap": "propellant_kg", "optimum_gap_delta_v": "delta_v_m_s"}


class Solver:
    def __init__(self, scenario: CompiledScenario) -> None:
        self.scenario = scenario

    @functools.cached_property
    def problem(self) -> Shooting:
        settings = self.scenario.settings
        model = PointMass(settings, self.scenario.mission.values)
        return Descent(model) if settings.goal.kind == "landing" else on_fewest_stages(model)

    def nominal(self) -> Optimum:
        best, held_kg = self.problem.solve(), self.problem.held_kg
        if best.figures["propellant_kg"] > held_kg:
            raise PeriluneError(
                f"The vehicle cannot reach the goal: it holds {held_kg:,.0f} kg of propellant, and "
                f"even the best flight would burn {best.figures['propellant_kg']:,.0f} kg."
            )
        return best

    def of_episode(self, seed: int) -> Optimum:
        return self.problem.solve(**{name: one for name, (one,) in self._sampled(seed, 1).items()})

    def gaps(self, seed: int, succeeded: Array, metrics: dict[str, Array]) -> dict[str, float]:
        """Each optimum is interpolated: along each sampled quantity, through a few solved ones."""
        problem, sampled = self.problem, self._sampled(seed, len(succeeded))
        usual = problem.solve().figures
        optima = {name: np.full(len(succeeded), usual[name]) for name in GAPS.values()}
        for key, (middle, spread) in problem.task.ranges(problem.params).items():
            if not spread:
                continue
            shares = np.linspace(-1, 1, 9 if key == "azimuth_rad" else 3)
            solved = [problem.solve(**{key: middle + share * spread}).figures for share in shares]
            for name, optimum in optima.items():
                ratios = [one[name] / usual[name] for one in solved]
                curve = np.polyfit(shares, ratios, len(shares) - 1)
                optimum *= np.polyval(curve, (sampled[key] - middle) / spread)
        return {
            gap: float(np.mean((metrics[name] / optima[name])[succeeded]) - 1)
            for gap, name in GAPS.items()
        }

    def _sampled(self, seed: int, episodes: int) -> dict[str, Array]:
        simulator, starts = self.scenario.simulator(episodes, resets=False), []
        keys = self.problem.task.ranges(self.problem.params)
        for count, first in batches(simulator, episodes, seed):
            simulator.reset(first, count)
            states = self.scenario.states(simulator.snapshot(np.arange(count)))
            starts.append(np.column_stack([states[key] for key in keys]))
        return dict(zip(keys, np.vstack(starts).T, strict=True))
