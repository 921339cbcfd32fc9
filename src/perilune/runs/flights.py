"""Whole flights, step by step: for replays and trajectory files."""

import codecs
import contextlib
import csv
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from perilune.core import files
from perilune.runs.episodes import fly
from perilune.sim.controller import Controller
from perilune.sim.flight import Flight
from perilune.sim.records import Array
from perilune.sim.scenario import Scenario
from perilune.sim.simulator import Simulator

SLOTS, HELD_BYTES = 64, 100_000_000  # of flights, in memory at once


def record(
    scenario: Scenario, controller: Controller, episodes: int, seed: int
) -> Iterator[Flight]:
    """A batch is sized by the longest flight so far, and the first is flown alone."""
    flown = longest_bytes = 0
    slots = min(episodes, SLOTS, controller.max_episodes)
    with contextlib.closing(scenario.simulator(slots, resets=False)) as simulator:
        while flown < episodes:
            fitting = max(HELD_BYTES // longest_bytes, 1) if flown else 1
            count = min(fitting, simulator.slots, episodes - flown)
            for flight in _record_batch(simulator, controller, count, seed + flown):
                longest_bytes = max(longest_bytes, flight.snapshots.nbytes)
                yield flight
            flown += count


def _record_batch(
    simulator: Simulator, controller: Controller, episodes: int, seed: int
) -> Iterator[Flight]:
    taken: list[tuple[Array, Array, Array]] = []

    def watch(flying: Array, actions: Array) -> None:
        taken.append((flying, simulator.snapshot(flying), actions[flying]))

    flown = fly(simulator, controller, episodes, seed, watch=watch)
    slots, snapshots, actions = (np.concatenate(part) for part in zip(*taken, strict=True))
    for slot, outcome in enumerate(flown.outcomes):
        whole = np.concatenate([snapshots[slots == slot], simulator.snapshot(np.array([slot]))])
        yield Flight(seed + slot, whole, actions[slots == slot], flown.ledger.outcomes[outcome])


def write_trajectories(
    path: Path, scenario: Scenario, controller: Controller, episodes: int, seed: int
) -> None:
    """A row a step: the state, and the action taken in it. The final state's row has no action."""
    element_names = [f"action_{name}" for name in scenario.charted.action_names]
    with files.replacing(path) as file:
        table = csv.writer(codecs.getwriter("utf-8")(file))
        for episode, flight in enumerate(record(scenario, controller, episodes, seed)):
            columns = scenario.columns(flight)
            actions = flight.actions.reshape(len(flight.actions), -1).tolist()
            if episode == 0:
                discrete = flight.actions.ndim == 1 and flight.actions.dtype.kind in "iu"
                table.writerow(["episode", *columns, *(["action"] if discrete else element_names)])
            states = zip(*(_rounded(column) for column in columns.values()), strict=True)
            rows = zip(states, [*actions, [""] * len(actions[0])], strict=True)
            table.writerows((episode, *state, *action) for state, action in rows)


def _rounded(column: Array) -> list[float]:
    return (column.astype(float).round(9) if column.dtype.kind == "f" else column).tolist()
