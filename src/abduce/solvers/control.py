"""What a caller decides about a solve."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from math import inf

from abduce.kernels.ahead import cores
from abduce.kernels.clock import now
from abduce.options.groups import SolverOptions
from abduce.problem.solution import Status

# Called with the task at hand, a line of detail, and the share that is done, if that is known.
Progress = Callable[[str, str, float | None], None]

# The effort that a tie is worth after even the quickest proof: about a second.
_TIE_EFFORT = 1_000_000_000
_GRACE_SECONDS = 0.5


def _duration(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 100 else f"{seconds / 60:,.0f} min"


@dataclass(frozen=True)
class Control:
    options: SolverOptions = field(default_factory=SolverOptions)
    progress: Progress | None = None
    interrupt: threading.Event = field(default_factory=threading.Event)
    deadline: float = inf
    effort: float = inf  # the most for each search

    @property
    def threads(self) -> int:
        return self.options.threads or cores()

    def within(self, seconds: float) -> "Control":
        """For a step that may take no longer than this."""
        return replace(self, deadline=min(self.deadline, now() + seconds))

    def part(self, share: float) -> "Control":
        """For a step that must leave time for others."""
        return self if share == 1 else self.within(share * max(self.deadline - now(), 0))

    def searching(self) -> "Control":
        """For a step on the way to a result: the search alone."""
        return replace(self, options=replace(self.options, solver="search", presolve=True))

    def inner(self) -> "Control":
        """For one of many solves that run side by side: the search, quietly, on one thread."""
        options = replace(self.searching().options, threads=1, scheduler=None)
        return Control(options, None, self.interrupt, self.deadline)

    def with_grace(self) -> "Control":
        """For tidying up a result, which is worth a moment even after a stop."""
        return Control(self.options, deadline=now() + _GRACE_SECONDS) if self.stopped() else self

    def tie_breaking(self, proof: int) -> "Control":
        """For finding fewer conditions, once the objective is proven with this effort."""
        return replace(self, effort=max(_TIE_EFFORT, proof))

    def stopped(self) -> Status | None:
        if self.interrupt.is_set():
            return "interrupted"
        return "time_limit" if now() >= self.deadline else None

    def tell(self, task: str, detail: str, share: float | None = None, left: float = inf) -> None:
        """`left` is the seconds that the task should still take."""
        if self.progress is not None:
            limit = max(self.deadline - now(), 0)
            if min(left, limit) < inf:
                word = "about" if left < limit else "at most"
                detail += f"; {word} {_duration(min(left, limit))} left"
            self.progress(task, detail, share)

    def tell_gap(self, task: str, best: float | None, bound: float) -> None:
        found = "none yet" if best is None else f"{best:.4f}"
        self.tell(task, f"best {found}, bound {bound:.4f}")


@contextmanager
def controlled(options: SolverOptions, progress: Progress | None = None) -> Iterator[Control]:
    """A control that Ctrl-C stops at the next safe point. A second Ctrl-C stops at once."""
    control = Control(options, progress).within(options.time_limit or inf)
    in_main = threading.current_thread() is threading.main_thread()
    if not in_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield control
        return

    def stop(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        control.interrupt.set()

    signal.signal(signal.SIGINT, stop)
    try:
        yield control
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
