"""The optimum of a rocket's ascent, for its nominal vehicle or for each episode's draws."""

import numpy as np

from perilune.core.records import Array
from perilune.missions.scenario import OwnScenario
from perilune.optimal import Optimum
from perilune.optimal.ascent import Ascent, Draws

GAPS = {"optimum_gap": "propellant_kg", "optimum_gap_delta_v": "delta_v_m_s"}


class Solver:
    def __init__(self, scenario: OwnScenario) -> None:
        self.scenario, params = scenario, scenario.mission.values
        self.ascent = Ascent(scenario.settings, params)  # type: ignore[arg-type]
        self.middle = Draws(1.0, 1.0, params.goal_altitude_m, params.azimuth_rad)
        spreads = params.spreads
        azimuth_rad = (
            spreads.azimuth_rad if params.planet_spin_rad_s else 0.0
        )  # else it is no matter
        self.spreads = Draws(spreads.thrust, spreads.dry_mass, spreads.goal_altitude_m, azimuth_rad)

    def nominal(self) -> Optimum:
        return self.ascent.solve(self.middle)

    def of_episode(self, seed: int) -> Optimum:
        return self.ascent.solve(Draws(*self._draws(seed, 1)[0]))

    def gaps(self, seed: int, succeeded: Array, metrics: dict[str, Array]) -> dict[str, float]:
        """How far the successful episodes lay over their own optima, as a mean share.

        Each optimum is interpolated: along each drawn quantity, through a few solved flights.
        """
        draws = self._draws(seed, len(succeeded))[succeeded]
        nominal = self.nominal().figures
        optima = {name: np.full(len(draws), nominal[name]) for name in GAPS.values()}
        for axis, spread in enumerate(self.spreads):
            if not spread:
                continue
            shares = np.linspace(-1, 1, 9 if Draws._fields[axis] == "azimuth_rad" else 3)
            points = np.add(self.middle, np.outer(shares, np.eye(len(self.middle))[axis] * spread))
            solved = [self.ascent.solve(Draws(*point)).figures for point in points]
            for name, optimum in optima.items():
                curve = np.polyfit(
                    shares, [one[name] / nominal[name] for one in solved], len(shares) - 1
                )
                optimum *= np.polyval(curve, (draws[:, axis] - self.middle[axis]) / spread)
        return {
            gap: float(np.mean(metrics[name][succeeded] / optima[name]) - 1)
            for gap, name in GAPS.items()
        }

    def _draws(self, seed: int, episodes: int) -> Array:
        simulator, rows = self.scenario.simulator(episodes, resets=False), []
        for first in range(0, episodes, simulator.slots):
            simulator.reset(seed + first)
            states = self.scenario.states(simulator.snapshot(np.arange(simulator.slots)))
            rows.append(np.column_stack([states[name] for name in Draws._fields]))
        return np.vstack(rows)[:episodes]
