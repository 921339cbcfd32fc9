"""Results as text for a person."""

from __future__ import annotations

import textwrap
from typing import TYPE_CHECKING

from perilune.cli.prediction_text import model_rows
from perilune.cli.table import Rows, table
from perilune.core import shell
from perilune.reports import wording
from perilune.sim import catalogue as missions

if TYPE_CHECKING:
    from perilune.formats.motor import Motor
    from perilune.runs.run import Run
    from perilune.runs.verdict import Percentiles, Verdict

SHOWN_PERCENTILES = ("min", "p1", "p5", "p50", "p95", "p99", "max")


def catalogue() -> str:
    """Show the missions, their scripted pilots, and the learners."""
    from perilune.learners.config import LEARNERS

    presets = [(name, missions.summary(name)) for name in missions.presets()]
    pilots = [(name, ", ".join(missions.pilots(name))) for name in missions.missions()]
    presets.append(
        (f"{missions.GYM_PREFIX}ID", "Any Gymnasium environment with box or discrete spaces.")
    )
    learners = [(name, entry.summary) for name, entry in LEARNERS.items()]
    sections = {"Missions": presets, "Scripted pilots": pilots, "Learners": learners}
    return "\n\n".join(
        f"{title}\n{textwrap.indent(table(rows), '  ')}" for title, rows in sections.items()
    )


def _verdict_rows(verdict: Verdict) -> Rows:
    if verdict.success_rate is None or verdict.success_interval is None:
        success = f"not defined by this environment ({verdict.episodes:,} episodes)"
    else:
        low, high = verdict.success_interval
        doubt = f"95% interval {wording.share(low)} to {wording.share(high)}"
        success = (
            f"{wording.share(verdict.success_rate)}, "
            f"{verdict.successes:,} of {verdict.episodes:,} episodes "
            f"({'all the same flight' if verdict.identical else doubt})"
        )
    counts = sorted(verdict.outcomes.items(), key=lambda item: -item[1])
    rows = [
        ("Success", success if verdict.success_rate != 0 else f"FAILED: {success}"),
        ("Outcomes", ", ".join(f"{name} {count:,}" for name, count in counts if count)),
        ("Return", f"{verdict.return_mean:.4g} ± {verdict.return_std:.3g}"),
    ]
    if metrics := verdict.success_metrics or verdict.metrics:
        label = "On success" if verdict.success_metrics else "Means"
        rows.append(
            (label, ", ".join(f"{name}={wording.number(value)}" for name, value in metrics.items()))
        )
    if verdict.optimum_gap is not None:
        gaps = f"{verdict.optimum_gap:+.2%} of propellant, "
        gaps += f"{verdict.optimum_gap_delta_v:+.2%} of delta-v"
        rows.append(("Over the optimum", gaps))
    return rows


def figures(values: dict[str, float]) -> str:
    return table([(name, f"{value:.7g}") for name, value in values.items()])


def motor(motor: Motor) -> str:
    return f"Motor {motor.name!r}, class {motor.impulse_class}\n{figures(motor.figures)}"


def verdict(verdict: Verdict, run: str, simulator: str) -> str:
    """The scores, and under them the Monte Carlo: spreads, worst episodes, and their causes."""
    parts = [table(_verdict_rows(verdict))]
    if verdict.episodes > 1 and not verdict.identical and verdict.percentiles:
        parts.append(_spreads("All episodes", verdict.percentiles))
        if 0 < verdict.successes < verdict.episodes:
            parts.append(_spreads("Successful ones", verdict.success_percentiles))
        hint = f"\n  {_replay(verdict, run)}" if simulator == "perilune" else ""  # ours only
        parts.append(_worst(verdict) + hint)
        parts.append(_causes(verdict))
    return "\n\n".join(parts)


def _spreads(title: str, spreads: dict[str, Percentiles]) -> str:
    rows = [
        [f"  {name}", *wording.numbers([spread[rank] for rank in SHOWN_PERCENTILES])]
        for name, spread in spreads.items()
    ]
    return table([[title, *map(wording.percentile, SHOWN_PERCENTILES)], *rows], numeric=True)


def _worst(verdict: Verdict) -> str:
    rows = [
        [f"  {episode['outcome']}", str(episode["seed"]), wording.number(episode["return"])]
        for episode in verdict.worst
    ]
    return table([["Worst episodes", "seed", "return"], *rows], numeric=True)


def _replay(verdict: Verdict, run: str) -> str:
    """The command that repeats the worst episode."""
    options = wording.options(verdict.settings, verdict.nominal, verdict.pilot)
    line = f"{shell.command('perilune', 'replay', run)} {options}".rstrip()
    return f"{line} --seed {verdict.worst[0]['seed']} --out worst.html"


def _causes(verdict: Verdict) -> str:
    found = verdict.failure_analysis["factors"] if verdict.failure_analysis else []
    lines = [f"  {wording.factor_range(one)}: {wording.factor_rates(one)}" for one in found]
    return "\n".join([textwrap.fill(wording.finding(verdict), 80), *lines])


def finished(run: Run) -> str:
    config = run.config
    rows = _verdict_rows(run.verdict) if run.has_policy else []
    rows += model_rows(run, scores) if (scores := run.prediction) else []
    if metrics := run.metrics:
        spent = f"{metrics[-1]['step']:,} steps in {metrics[-1]['seconds']:.1f} s"
        rows.insert(
            0, ("Trained", f"{config.name} with {config.learner.name}, seed {config.seed}: {spent}")
        )
    rows.append(("Run", str(run.path)))
    if pictures := run.pictures:
        rows.append(("Pictures", " ".join(map(str, pictures))))
    return table(rows)
