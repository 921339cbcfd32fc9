"""A live line of progress on standard error, when that is a terminal."""

import contextlib
import sys
from collections.abc import Iterator
from typing import Any

from perilune.api.arguments import Progress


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
        parts = [f"{row['step']:,} steps", f"{row['seconds']:.0f} s"]
        if "return_mean" in latest:
            parts.append(f"return {latest['return_mean']:.4g}")
        if latest.get("success_rate") is not None:
            parts.append(f"success {latest['success_rate']:.0%}")
        line = "  ".join(parts) if row["progress"] < 1 else "evaluating and drawing"
        bar.update(task, completed=min(row["progress"], 0.999), description=line)

    with bar:
        yield show
