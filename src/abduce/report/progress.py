"""Progress on standard error: a live line on a terminal, an occasional plain one elsewhere."""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from typing import Any

from abduce.kernels.clock import now
from abduce.options.groups import SolverOptions
from abduce.solvers.control import Control, Progress, controlled

Shows = bool | Progress

_QUIET_SECONDS, _BETWEEN_LINES = 1.0, 5.0


class _Display:
    def __init__(self, stack: ExitStack) -> None:
        self.stack, self.due = stack, now() + _QUIET_SECONDS
        self.bar: Any = None

    def __call__(self, task: str, detail: str, share: float | None) -> None:
        if now() >= self.due and sys.stderr is not None:
            # A solve outlives whoever reads its progress.
            with suppress(OSError):
                self.show(task, detail, share)

    def show(self, task: str, detail: str, share: float | None) -> None:
        if not sys.stderr.isatty():
            self.due = now() + _BETWEEN_LINES
            print(f"{task}: {detail}", file=sys.stderr, flush=True)
            return
        if self.bar is None:
            from rich import console, progress

            words = progress.TextColumn("{task.description}", markup=False)
            columns = (words, progress.BarColumn(20), progress.TimeElapsedColumn())
            self.bar = progress.Progress(
                *columns, console=console.Console(stderr=True), transient=True
            )
            self.stack.enter_context(self.bar).add_task("", total=None)
        [shown] = self.bar.tasks
        shown.total = None if share is None else 1
        self.bar.update(shown.id, description=f"{task}: {detail}", completed=min(share or 0, 0.999))


@contextmanager
def _displayed(options: SolverOptions) -> Iterator[Control]:
    with ExitStack() as stack, controlled(options, _Display(stack)) as control:
        yield control


def showing(options: SolverOptions, progress: Shows) -> AbstractContextManager[Control]:
    if callable(progress):
        return controlled(options, progress)
    return _displayed(options) if progress else controlled(options)
