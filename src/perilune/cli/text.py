"""Results as text for a person."""

from __future__ import annotations

import textwrap
from typing import TYPE_CHECKING

from perilune.cli.prediction_text import model_rows
from perilune.reports import wording
from perilune.sim import catalogue as missions

if TYPE_CHECKING:
    from perilune.runs.run import Run
    from perilune.runs.verdict import Percentiles, Verdict

SHOWN_PERCENTILES = ("min", "p1", "p5", "p50", "p95", "p99", "max")


def _table(rows: list[tuple[str, str]], indent: str = "") -> str:
    width = max(len(label) for label, _ in rows) + 2
    return "\n".join(f"{indent}{label:<{width}}{value}" for label, value in rows)


def catalogue() -> str:
    from perilune.learners.config import LEARNERS

    presets = [(name, missions.summary(name)) for name in missions.presets()]
    pilots = [(name, ", ".join(missions.pilots(name))) for name in missions.missions()]
    presets.append(
        (f"{missions.GYM_PREFIX}ID", "Any Gymnasium environment with box or discrete spaces.")
    )
    learners = [(name, entry.summary) for name, entry in LEARNERS.items()]
    sections = {"Missions": presets, "Scripted pilots": pilots, "Learners": learners}
    return "\n\n".join(f"{title}\n{_table(rows, '  ')}" for title, rows in sections.items())


def _verdict_rows(verdict: Verdict) -> list[tuple[str, str]]:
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
    return rows + [("Warning", warning) for warning in verdict.warnings]


def figures(values: dict[str, float]) -> str:
    return _table([(name, f"{value:.7g}") for name, value in values.items()])


def verdict(verdict: Verdict, replay_command: str | None = None) -> str:
    """The scores, and under them the Monte Carlo: spreads, worst episodes, and their causes."""
    parts = [_table(_verdict_rows(verdict))]
    if verdict.episodes > 1 and not verdict.identical and verdict.percentiles:
        parts.append(_spreads("All episodes", verdict.percentiles))
        if 0 < verdict.successes < verdict.episodes:
            parts.append(_spreads("Successful ones", verdict.success_percentiles))
        parts.append(_worst(verdict, replay_command))
        parts.append(_causes(verdict))
    return "\n\n".join(parts)


def _columns(rows: list[list[str]]) -> str:
    """The first column stands to the left, and the others to the right."""
    first, *others = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join(
        "  ".join([label.ljust(first), *map(str.rjust, cells, others)]) for label, *cells in rows
    )


def _spreads(title: str, spreads: dict[str, Percentiles]) -> str:
    rows = [
        [f"  {name}", *wording.numbers([spread[rank] for rank in SHOWN_PERCENTILES])]
        for name, spread in spreads.items()
    ]
    return _columns([[title, *map(wording.percentile, SHOWN_PERCENTILES)], *rows])


def _worst(verdict: Verdict, replay_command: str | None) -> str:
    rows = [
        [f"  {episode['outcome']}", str(episode["seed"]), wording.number(episode["return"])]
        for episode in verdict.worst
    ]
    table = _columns([["Worst episodes", "seed", "return"], *rows])
    if replay_command is None:
        return table
    return f"{table}\n  {replay_command} --seed {verdict.worst[0]['seed']} --out worst.html"


def _causes(verdict: Verdict) -> str:
    found = verdict.failure_analysis["factors"] if verdict.failure_analysis else []
    lines = [f"  {wording.factor_range(one)}: {wording.factor_rates(one)}" for one in found]
    return "\n".join([textwrap.fill(wording.finding(verdict), 80), *lines])


def finished(run: Run) -> str:
    config = run.config
    rows = _verdict_rows(run.verdict) if config.learner.trains_policy else []
    rows += model_rows(run, scores) if (scores := run.prediction) else []
    if metrics := run.metrics:
        spent = f"{metrics[-1]['step']:,} steps in {metrics[-1]['seconds']:.1f} s"
        rows.insert(
            0, ("Trained", f"{config.name} with {config.learner.name}, seed {config.seed}: {spent}")
        )
    rows.append(("Run", str(run.path)))
    if pictures := run.pictures:
        rows.append(("Pictures", " ".join(map(str, pictures))))
    return _table(rows)
