"""The burn in a test stand's whole log, which has idle rows, a tare and noise.

From the main pulse, each side is followed outwards to the steady readings at that end of the log.
Those are idle unless they look like thrust: a sustain phase, a throttled engine, a slow tail-off.
"""

import itertools
from typing import NamedTuple

import numpy as np

from perilune.sim.records import Array

# Shares of the peak's height above the idle readings.
LOUD = 0.25  # the main pulse is above this, whatever the tare does
QUIET = 0.002  # a burn has ended below this, or below the noise
DRIFT = 0.01  # a tare drifts by less in the main pulse's time, or in a second if that is longer
SHIFT = 0.1  # a burn may shift it by this, and the propellant's weight; a higher level is thrust
MAX_TARE = 0.5  # a higher level may be a throttled engine's thrust
# Shares of the main pulse's impulse.
PULSE = 0.04  # less, outside the burn, is an igniter, an ejection charge or a knock
RIPPLE = 0.002  # less, between pulses, is noise

IDLE_ROWS = 8  # so many show a tare at one end; half as many do at both
IDLE_S, IDLE_SHARE = 0.2, 0.1  # idle lasts so long, or this share of the main pulse's time
LEAST_ISP_S = 150.0  # bounds the propellant's weight
SMOOTHING_S = 0.02  # one cycle of mains hum
NOISE_SIGMAS, EDGE_SIGMAS = 5.0, 2.0  # no idle reading strays by the first, and few by the second


class Burn(NamedTuple):
    times_s: Array  # by the log's clock
    thrusts_n: Array
    tares_n: tuple[float, float]  # before and after


class _Pulse(NamedTuple):
    first: int
    last: int
    height_n: float
    length_s: float
    impulse_n_s: float


class _Idle(NamedTuple):
    """The steady readings at one end of a log."""

    edge: int  # the row next to the burn
    rows: int
    tare_n: float
    noise_n: float  # no reading strays further from the tare
    fades: bool  # as a smooth curve does
    ends_lower: bool  # as a low, level thrust does when it stops


def find_burn(times_s: Array, readings_n: Array) -> Burn | None:
    """The burn less its tare, or None if the rows hold nothing but a burn."""
    rows = np.arange(len(times_s))
    smooth_n = _smoothed(times_s, readings_n)
    if not (pulse := _main_pulse(times_s, smooth_n)):
        return None
    sides = rows[pulse.first :: -1], rows[pulse.last :]  # each runs outwards
    before, after = (_idle(side, times_s, readings_n, smooth_n, pulse) for side in sides)
    before, after = _believed(before, after, readings_n, pulse)
    if not (known := before or after):
        return None
    tares_n = (before or known).tare_n, (after or known).tare_n
    if not before and readings_n[0] == 0:  # it has been tared, and drifts only after the burn
        tares_n = 0.0, 0.0
    start, end = (
        idle.edge if idle else side[_edge(times_s[side], smooth_n[side] - tare_n, pulse)]
        for idle, side, tare_n in zip((before, after), sides, tares_n, strict=True)
    )
    if not start and not any(tares_n) and (after and after.tare_n + after.noise_n <= 0):
        return None
    burn = slice(start, end + 1)
    # The stand weighs the propellant too, so the tare moves as that burns.
    burnt = np.cumsum(np.fmax(smooth_n[burn] - min(tares_n), 0) * _spans_s(times_s[burn]))
    tare_n = np.interp(burnt, (0, burnt[-1]), tares_n)
    thrusts_n = readings_n[burn] - tare_n
    thrusts_n[_impulses(times_s[burn], smooth_n[burn] - tare_n) < RIPPLE * pulse.impulse_n_s] = 0
    return Burn(times_s[burn], thrusts_n, tares_n)


def _spans_s(times_s: Array) -> Array:
    """The time that each row stands for."""
    return np.abs(np.gradient(times_s)) if len(times_s) > 1 else np.zeros(1)


def _sigma(values: Array) -> float:
    """The standard deviation of normal noise, by the median absolute deviation."""
    return 1.48 * float(np.median(np.abs(values - np.median(values))))


def _smoothed(times_s: Array, readings_n: Array) -> Array:
    """Without lone spikes and, at a high rate, without most of the noise."""
    padded = np.pad(readings_n, 1, "edge")
    despiked = np.median([padded[:-2], readings_n, padded[2:]], axis=0)
    # In a short table a single row is a feature of the curve.
    despiked = despiked if len(readings_n) > 2 * IDLE_ROWS else readings_n
    sums = np.append(0, np.cumsum(despiked))
    first, end = np.searchsorted(times_s, [times_s - SMOOTHING_S / 2, times_s + SMOOTHING_S / 2])
    return np.where(end - first > 2, (sums[end] - sums[first]) / np.fmax(end - first, 1), despiked)


def _impulses(times_s: Array, thrusts_n: Array, above_n: float = 0.0) -> Array:
    """For each row, the impulse of the unbroken stretch above `above_n` that it is in, or 0."""
    on = thrusts_n > above_n
    stretch = np.cumsum(~on)
    return np.bincount(stretch, on * thrusts_n * _spans_s(times_s))[stretch] * on


def _main_pulse(times_s: Array, smooth_n: Array) -> _Pulse | None:
    above_n = smooth_n - min(np.median(smooth_n[:3]), np.median(smooth_n[-3:]))
    height_n = above_n.max()
    impulses = _impulses(times_s, above_n, LOUD * height_n)
    if not impulses.max() > 0 or height_n < -above_n.min():  # its sign may be reversed
        return None
    first = int(impulses.argmax())
    last = first + int(np.append(impulses[first:], 0).argmin()) - 1
    return _Pulse(first, last, height_n, times_s[last] - times_s[first], impulses[first])


def _edge(times_s: Array, thrusts_n: Array, pulse: _Pulse, noise_n: float = 0.0) -> int:
    """Of rows that run outwards, the place of the first quiet one beyond the outermost pulse."""
    impulses = _impulses(times_s, thrusts_n, max(QUIET * pulse.height_n, noise_n))
    outermost = np.flatnonzero(impulses >= PULSE * pulse.impulse_n_s).max(initial=0)
    return int(outermost + np.append(impulses[outermost:-1], 0).argmin())


def _drifting_baseline(times_s: Array, smooth_n: Array, pulse: _Pulse) -> Array:
    """From the last row back, it follows the readings no faster than a tare drifts."""
    most_n = DRIFT * pulse.height_n / max(pulse.length_s, 1.0) * np.abs(np.diff(times_s))
    levels_n = itertools.accumulate(
        zip(smooth_n[-2::-1].tolist(), most_n[::-1].tolist(), strict=True),
        lambda level, row: min(max(row[0], level - row[1]), level + row[1]),
        initial=float(np.median(smooth_n[-5 if len(smooth_n) > IDLE_ROWS else -1 :])),
    )
    return np.fromiter(levels_n, float)[::-1]


def _idle(
    side: Array, times_s: Array, readings_n: Array, smooth_n: Array, pulse: _Pulse
) -> _Idle | None:
    times_s, readings_n, smooth_n = times_s[side], readings_n[side], smooth_n[side]
    edge = _edge(times_s, smooth_n - _drifting_baseline(times_s, smooth_n, pulse), pulse)
    idle_n, since_s = readings_n[edge:], np.abs(times_s[edge:] - times_s[edge])
    if len(idle_n) < 2 or since_s[-1] < min(IDLE_S, IDLE_SHARE * pulse.length_s):
        return None
    # The tare is taken near the burn, as it drifts, but clear of a tail-off.
    reach = max(4 * IDLE_ROWS, int(np.searchsorted(since_s, 3 * max(pulse.length_s, 1.0))))
    reach = min(reach, len(idle_n))
    near = slice(edge + reach // 3 * (reach >= 2 * IDLE_ROWS), edge + reach)
    middle_n, noise_n = np.median(readings_n[near]), NOISE_SIGMAS * _sigma(readings_n[near])
    tare_n = float(middle_n + np.clip(readings_n[near] - middle_n, -noise_n, noise_n).mean())
    if noise_n > pulse.height_n / 2:
        return None
    reached, ripple_n = slice(near.start + 1), EDGE_SIGMAS * _sigma(smooth_n[near])
    edge = _edge(times_s[reached], smooth_n[reached] - tare_n, pulse, ripple_n)
    steps_n = np.diff(idle_n[len(idle_n) // 2 - 1 :])
    fades = (steps_n <= 0).all() and steps_n.any() and abs(idle_n[-1]) < DRIFT * pulse.height_n
    fades = fades and since_s[-1] < 3 * pulse.length_s
    ends_lower = idle_n[-1] < np.median(idle_n[-IDLE_ROWS:]) - noise_n - QUIET * pulse.height_n
    return _Idle(side[edge], len(idle_n), tare_n, noise_n, bool(fades), ends_lower)


def _believed(
    before: _Idle | None, after: _Idle | None, readings_n: Array, pulse: _Pulse
) -> tuple[_Idle | None, _Idle | None]:
    """Those that are not thrust."""
    height_n, weight_n = pulse.height_n, pulse.impulse_n_s / LEAST_ISP_S
    shift_n = SHIFT * height_n + weight_n
    if after and (after.ends_lower or (before and after.tare_n > before.tare_n + shift_n)):
        after = None
    # A slow start is above the tare that follows. A logger's first row may be 0 N under any tare.
    is_slow = before and (before.ends_lower or before.rows < IDLE_ROWS <= (after or before).rows)
    if is_slow and before and after and before.tare_n > after.tare_n + weight_n + DRIFT * height_n:
        before = None
    if before and after:
        is_tare = max(before.rows, after.rows) >= IDLE_ROWS / 2 or before.tare_n < SHIFT * height_n
        return (before, after) if is_tare and not (before.fades and after.fades) else (None, None)
    idle = before or after
    if not idle or idle.fades or idle.ends_lower:
        return None, None
    # One end alone shows a tare if that is small, or if the other end comes back to it.
    rise_n = readings_n[-1 if before else 0] - idle.tare_n
    is_tare = idle.tare_n < height_n * (MAX_TARE if abs(rise_n) < shift_n else SHIFT)
    is_matched = abs(rise_n) < idle.noise_n + DRIFT * height_n
    is_tare &= idle.rows >= IDLE_ROWS / (1 + is_matched) or idle.tare_n == idle.noise_n == 0
    if after:
        is_tare &= rise_n > -after.noise_n - DRIFT * height_n - weight_n
    return (before, after) if is_tare else (None, None)
