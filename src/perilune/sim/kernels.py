"""The compiled loops that turn a mission's rules for one slot into a batch."""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from gymnasium.vector import AutoresetMode

from perilune.sim.compiling import compiled, kernel
from perilune.sim.definition import FLYING, Pilot
from perilune.sim.drawing.coverage import Canvas, clear, fill
from perilune.sim.drawing.frames import SIDE_PX, View
from perilune.sim.extensions import borrowed, writer_of, zero
from perilune.sim.mission import Mission, Rules
from perilune.sim.random import Stream, next_seed, seed_stream
from perilune.sim.records import Array, Record, record_dtype
from perilune.sim.shapes import Colour
from perilune.sim.simulator import Choose, Learn, Ledger, Step
from perilune.sim.threads import shared_kernel

# What a slot does when its episode ends.
RESET_SAME_STEP, RESET_NEXT_STEP, REST = range(3)
ON_ENDING = {
    AutoresetMode.SAME_STEP: RESET_SAME_STEP,
    AutoresetMode.NEXT_STEP: RESET_NEXT_STEP,
    AutoresetMode.DISABLED: REST,
}
# Besides FLYING and the mission's endings, a slot's outcome can be one of these.
TRUNCATED = -1
RESET_DUE = -2  # to begin the episode of the seed that the slot holds
NEXT_SEED_DUE = -3  # to begin the next episode of its stream
AUTORESET_DUE = -4  # the same, but in place of its next step

_EPISODES, _STEPS, _RETURN = Ledger.EPISODES, Ledger.STEPS, Ledger.RETURN
_FIRST_OUTCOME = Ledger.FIRST_OUTCOME


class Control(Record):
    """What the driver tells the kernels."""

    on_ending: int
    only_resets: bool  # fly nothing, and start the episodes that the driver has asked for
    time_limit_steps: int  # 0 for none
    endings: int
    first_term: int
    # Faults of a mission. They are raised once the loop is over.
    has_stray_outcome: bool
    has_stray_inputs: bool


def slot_dtype(mission: Mission) -> np.dtype[np.void]:
    """One slot. Copying it copies the whole simulation."""
    return record_dtype(
        ("seed", int),
        ("stream", Stream.dtype),
        ("steps", int),
        ("outcome", int),
        ("last_outcome", int),
        ("term_sums", float, (len(mission.ledger.reward_terms),)),
        ("state", mission.state_dtype),
    )


class SlotFunctions(NamedTuple):
    """One slot's life, for use in compiled loops."""

    begin: Callable[[Any, Any, int], None]
    advance: Callable[[Any, Any, Any, Array, Array], float]


@functools.cache
def slot_functions(rules: Rules) -> SlotFunctions:
    reset, step, _, measure, at_time_limit = rules

    @compiled
    def begin(slot: Any, params: Any, seed: int) -> None:
        """Start the episode of this seed. Nothing of the last one is left in the state."""
        zero(slot.state)
        slot.seed, slot.steps, slot.outcome = seed, 0, FLYING
        slot.term_sums[:] = 0.0
        seed_stream(slot.stream, seed)
        reset(slot.state, params, slot.stream)

    @compiled
    def advance(slot: Any, params: Any, control: Any, action: Array, tally: Array) -> float:
        """Fly one decision and return its reward. An episode that ends is added to the tally."""
        terms, outcome = step(slot.state, params, action, slot.stream)
        reward = 0.0
        for index in range(len(terms)):
            slot.term_sums[index] += terms[index]
            reward += terms[index]
        slot.steps += 1
        slot.outcome = ending = outcome + 0  # an enum becomes its number
        if ending == FLYING:
            if not 0 < control.time_limit_steps <= slot.steps:
                return reward
            # However it is judged, the episode is only cut short, so its value still bootstraps.
            slot.outcome, ending = TRUNCATED, at_time_limit(slot.state, params) + 0
        if not FLYING <= ending <= control.endings:
            control.has_stray_outcome = True
            return reward

        slot.last_outcome = TRUNCATED if ending == FLYING else ending
        tally[_EPISODES] += 1
        tally[_STEPS] += slot.steps
        tally[control.first_term - 1 if ending == FLYING else _FIRST_OUTCOME + ending - 1] += 1
        for index in range(len(terms)):
            tally[_RETURN] += slot.term_sums[index]
            tally[control.first_term + index] += slot.term_sums[index]
        metrics = measure(slot.state, params)
        for index in range(len(metrics)):
            tally[control.first_term + len(terms) + index] += metrics[index]
        return reward

    return SlotFunctions(begin, advance)


@functools.cache
def _slot_stepper(rules: Rules) -> Callable[..., None]:
    """Steps the slots from `start` to `stop`. One whose reset is due begins its episode instead."""
    begin, advance = slot_functions(rules)
    add_inputs = rules.observe

    @compiled
    def observe(state: Any, params: Any, control: Any, row: Array) -> None:
        writer = writer_of(row)
        add_inputs(state, params, writer)
        if writer.added[0] != writer.declared:
            control.has_stray_inputs = True

    @compiled
    def step_slots(start: int, stop: int, owned: tuple[Array, ...]) -> None:
        arrays = borrowed(owned)
        slots, shared, actions, tallies, declared, final_declared, places = arrays[:7]
        observations, rewards, terminated, truncated, final_observations = arrays[7:]
        params, control = shared[0].params, shared[0].control
        for index in range(start, stop):
            slot = slots[index]
            rewards[index], terminated[index], truncated[index] = 0.0, False, False
            if slot.outcome == FLYING and not control.only_resets:
                rewards[index] = advance(slot, params, control, actions[index], tallies[index])
                observe(slot.state, params, control, declared[index])
                if slot.outcome == FLYING:
                    continue
                truncated[index] = slot.outcome == TRUNCATED
                terminated[index] = slot.outcome != TRUNCATED
                for column in range(declared.shape[1]):
                    final_declared[index, column] = declared[index, column]
                if control.on_ending == RESET_NEXT_STEP:
                    slot.outcome = AUTORESET_DUE
                elif control.on_ending == RESET_SAME_STEP:
                    slot.outcome = NEXT_SEED_DUE
            elif slot.outcome == AUTORESET_DUE and not control.only_resets:
                slot.outcome = NEXT_SEED_DUE
            if slot.outcome == RESET_DUE or slot.outcome == NEXT_SEED_DUE:
                seed = slot.seed if slot.outcome == RESET_DUE else next_seed(slot.stream)
                begin(slot, params, seed)
                observe(slot.state, params, control, declared[index])
        for column in range(len(places)):  # none, if all that is declared is observed as it comes
            for index in range(start, stop):
                observations[index, column] = declared[index, places[column]]
                final_observations[index, column] = final_declared[index, places[column]]
        if control.has_stray_outcome:
            raise ValueError("an outcome was returned that its enum does not have")
        if control.has_stray_inputs:
            raise ValueError("observe must add the same inputs in every state")

    return step_slots


@functools.cache
def batch_kernel(rules: Rules) -> Callable[..., None]:
    return shared_kernel(_slot_stepper(rules))


@functools.cache
def learning_kernel(rules: Rules, choose: Choose, learn: Learn) -> Callable[..., None]:
    step_slots = _slot_stepper(rules)

    def learn_in_slots(steps: int, memory: Any, step: Step, *arrays: Array) -> None:
        slots, _, actions = arrays[:3]
        for _step in range(steps):
            choose(memory, step.observation, actions)
            step_slots(0, len(slots), arrays)
            learn(memory, actions, step)

    return kernel(learn_in_slots)


@kernel
def admit_actions(actions: Array, bounds: Array, whole: bool) -> int:
    """Clip continuous actions in place. Returns the first slot with an invalid action, or -1."""
    for index in range(actions.shape[0]):
        for element in range(actions.shape[1]):
            value = actions[index, element]
            clipped = min(max(value, bounds[0, element]), bounds[1, element])
            if not math.isfinite(value) or (whole and np.floor(clipped) != value):
                return index
            actions[index, element] = clipped
    return -1


@functools.cache
def pilot_kernel(pilot: Pilot) -> Callable[[Array, Array, Array], None]:
    def fly_slots(observations: Array, params: Array, actions: Array) -> None:
        for index in range(observations.shape[0]):
            pilot(observations[index], params[0], actions[index])

    return kernel(fly_slots)


@functools.cache
def camera_kernel(draw: Callable[..., None]) -> Callable[..., None]:
    def shoot(records: Array, slots: Array, frames: Array, view: View, sky: Colour) -> None:
        steps = np.zeros((SIDE_PX, SIDE_PX))
        for slot in slots:
            canvas = Canvas(frames[slot], steps, *view)
            clear(canvas, sky)
            draw(records[slot].state, fill, canvas)

    return kernel(shoot)
