"""A live line of progress on standard error, when that is a terminal."""

import contextlib
import sys
from collections.abc import Iterator
from typing import Any

from perilune.api.arguments import Progress


def _training_line(latest: dict[str, Any]) -> str:
    parts = [f"{latest['step']:,} steps", f"{latest['seconds']:.0f} s"]
    if "return_mean" in latest:
        parts.append(f"return {latest['return_mean']:.4g}")
    if latest.get("success_rate") is not None:
        parts.append(f"success {latest['success_rate']:.0%}")
    return "  ".join(parts) if latest["progress"] < 1 else "evaluating and rendering"


def _jobs_line(latest: dict[str, Any]) -> str:
    unit = "runs" if "runs" in latest else "trials"
    if latest["ended"] == latest.get("runs"):
        return "writing the report"
    failed = f", {latest['failed']:,} failed" if latest.get("failed") else ""
    return f"{latest['ended']:,} of {latest[unit]:,} {unit}{failed}"


@contextlib.contextmanager
def progress_bar() -> Iterator[Progress | None]:
    if not sys.stderr.isatty():
        yield None
        return

    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        progress.SpinnerColumn(),
        progress.BarColumn(bar_width=16),
        progress.TaskProgressColumn(),
        progress.TextColumn("{task.description}"),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=5,
    )
    task = bar.add_task("starting", total=1.0)
    latest: dict[str, Any] = {}

    def show(row: dict[str, Any]) -> None:
        latest.update(row)  # a round in which no episode ends keeps the last figures on show
        line = _training_line(latest) if "step" in row else _jobs_line(latest)
        bar.update(task, completed=min(row["progress"], 0.999), description=line)

    with bar:
        yield show
