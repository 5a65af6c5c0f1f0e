"""Progress on stderr: live bars in a terminal or a notebook, and periodic log lines elsewhere."""

import logging
import time
from collections.abc import Generator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import (
    BarColumn,
    Progress,
    TaskProgressColumn,
    TextColumn,
    TimeElapsedColumn,
    TimeRemainingColumn,
)

LOG_INTERVAL_SECONDS = 30

logger = logging.getLogger(__name__)
console = Console(stderr=True)
_display = Progress(
    TextColumn("{task.description}", markup=False),
    BarColumn(),
    TaskProgressColumn(),
    TimeElapsedColumn(),
    TimeRemainingColumn(),
    console=console,
    transient=True,
    redirect_stdout=False,
    refresh_per_second=2,
    speed_estimate_period=24 * 3600,  # in seconds; one step of a sweep can take an hour
    disable=not (console.is_terminal or console.is_jupyter),
)


class ProgressBar:
    """Track the progress of one task. `show_progress` creates and removes it.

    Parameters
    ----------
    description : str
        Label of the task.
    total : int
        Total number of steps.
    completed : int
        Number of steps that are complete at the start.
    """

    def __init__(self, description: str, total: int, completed: int) -> None:
        self.description, self.total, self.completed = description, total, completed
        self.task_id = _display.add_task(description, total=total, completed=completed)
        self._initial_count = completed
        self._start_time = self._last_log_time = time.monotonic()

    def advance(self, step_count: int = 1) -> None:
        """Add `step_count` completed steps, and update the bar or log the progress."""
        self.completed += step_count
        _display.update(self.task_id, advance=step_count, total=self.total)
        now = time.monotonic()
        if _display.disable and now - self._last_log_time >= LOG_INTERVAL_SECONDS:
            self._last_log_time = now
            step_seconds = (now - self._start_time) / max(self.completed - self._initial_count, 1)
            remaining_time = timedelta(
                seconds=round(step_seconds * max(self.total - self.completed, 0))
            )
            logger.info(
                "%s: %d of %d, about %s left",
                self.description,
                self.completed,
                self.total,
                remaining_time,
            )


@contextmanager
def show_progress(description: str, total: int, completed: int = 0) -> Generator[ProgressBar]:
    """Show a progress bar for the duration of a ``with`` block. Blocks can be nested.

    Parameters
    ----------
    description : str
        Label of the task.
    total : int
        Total number of steps.
    completed : int, default=0
        Number of steps that an earlier run completed.

    Yields
    ------
    ProgressBar
        The bar to advance.
    """
    bar = ProgressBar(description, total, completed)
    _display.start()
    try:
        yield bar
    finally:
        _display.remove_task(bar.task_id)
        if not _display.tasks:
            _display.stop()
