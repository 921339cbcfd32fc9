"""Results as text for a person."""

from __future__ import annotations

from typing import TYPE_CHECKING

from perilune.missions import catalogue as missions

if TYPE_CHECKING:
    from perilune.experiment.run import Run
    from perilune.experiment.verdict import Verdict


def _table(rows: list[tuple[str, str]], indent: str = "") -> str:
    width = max(len(label) for label, _ in rows) + 2
    return "\n".join(f"{indent}{label:<{width}}{value}" for label, value in rows)


def catalogue() -> str:
    from perilune.experiment.learners import LEARNERS

    presets = [(name, missions.summary(name)) for name in missions.presets()]
    pilots = [(name, ", ".join(missions.module(name).PILOTS)) for name in missions.missions()]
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
        successes = round(verdict.success_rate * verdict.episodes)
        doubt = f"95% interval {low:.1%} to {high:.1%}"
        success = (
            f"{verdict.success_rate:.1%}, {successes:,} of {verdict.episodes:,} episodes "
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
            (label, ", ".join(f"{name}={_number(value)}" for name, value in metrics.items()))
        )
    if verdict.optimum_gap is not None:
        gaps = f"{verdict.optimum_gap:+.2%} of propellant, "
        gaps += f"{verdict.optimum_gap_delta_v:+.2%} of delta-v"
        rows.append(("Over the optimum", gaps))
    return rows


def _number(value: float) -> str:
    return f"{value:.4g}" if abs(value) < 1000 else f"{value:.0f}"


def figures(values: dict[str, float]) -> str:
    return _table([(name, f"{value:.7g}") for name, value in values.items()])


def verdict(verdict: Verdict) -> str:
    return _table(_verdict_rows(verdict))


def finished(run: Run) -> str:
    config, rows = run.config, _verdict_rows(run.verdict)
    if metrics := run.metrics:
        spent = f"{metrics[-1]['step']:,} steps in {metrics[-1]['seconds']:.1f} s"
        rows.insert(
            0, ("Trained", f"{config.name} with {config.learner.name}, seed {config.seed}: {spent}")
        )
    rows.append(("Run", str(run.path)))
    if pictures := run.pictures:
        rows.append(("Pictures", " ".join(map(str, pictures))))
    return _table(rows)
