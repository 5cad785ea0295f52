"""Many independent solves, on this machine's cores or on a Dask cluster, through the same code."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

from abduce.errors import InputError, require
from abduce.kernels.clock import now
from abduce.options.groups import SolverOptions
from abduce.solvers.control import Control

Shared = TypeVar("Shared")
Returned = TypeVar("Returned")
Task = Callable[[Shared, int, Control], Returned]

_CONNECT_SECONDS, _WORKER_SECONDS = 5, 30
# Batches grow until they take about this long, which hides the cost of handing them out.
_BATCH_SECONDS = 0.1


def _batch(
    task: Task[Any, Any], shared: Any, numbers: range, control: Control
) -> tuple[list[Any], float]:
    started, answers = now(), []
    for number in numbers:
        answer = task(shared, number, control)
        if control.stopped():
            break
        answers.append(answer)
    return answers, (now() - started) / len(numbers)


def _remote_batch(
    task: Task[Any, Any], shared: Any, numbers: range, options: SolverOptions, seconds: float
) -> tuple[list[Any], float]:
    """A control holds a lock, which cannot be sent, so a worker makes its own."""
    return _batch(task, shared, numbers, Control(options).within(seconds))


@contextmanager
def _threads(shared: Any, control: Control) -> Iterator[tuple[Callable[..., Any], int]]:
    # The kernels release the GIL, so threads serve, and share the data.
    inner = Control(control.inner().options)
    with ThreadPoolExecutor(control.threads) as pool:
        try:
            yield (
                lambda task, numbers: pool.submit(_batch, task, shared, numbers, inner),
                control.threads,
            )
        finally:
            inner.interrupt.set()


@contextmanager
def _cluster(shared: Any, control: Control) -> Iterator[tuple[Callable[..., Any], int]]:
    distributed, address = require("distributed", "cluster"), control.options.scheduler
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address!r}.") from error
    options = control.inner().options
    with client:
        try:
            client.wait_for_workers(1, timeout=_WORKER_SECONDS)
            [data] = client.scatter([shared], broadcast=True, hash=False)
            width = sum(client.nthreads().values())
            yield (
                lambda task, numbers: client.submit(
                    _remote_batch,
                    task,
                    data,
                    numbers,
                    options,
                    control.deadline - now(),
                    pure=False,
                ),
                width,
            )
        except (TimeoutError, CancelledError, distributed.KilledWorker, ImportError) as error:
            raise InputError(
                f"The Dask cluster at {address!r} has no workers left that can run abduce "
                f"({type(error).__name__})."
            ) from error


def _watched(future: Any) -> tuple[Any, threading.Event]:
    done = threading.Event()
    future.add_done_callback(lambda _: done.set())
    return future, done


def run_tasks(
    task: Task[Shared, Returned], shared: Shared, count: int, control: Control, name: str
) -> Generator[Returned, None, None]:
    """The answers to tasks 0 to count - 1, in order. After a stop, those so far."""
    place = _threads if control.options.scheduler is None else _cluster
    with place(shared, control) as (submit, width):
        waiting: deque[tuple[Any, threading.Event]] = deque()
        sent, done, size, started = 0, 0, 1, now()
        while done < count and not control.stopped():
            while sent < count and len(waiting) < 4 * width:
                waiting.append(_watched(submit(task, range(sent, min(count, sent + size)))))
                sent = min(count, sent + size)
            # Not result(timeout=...): Dask can fail when a time-out cancels a transfer.
            if not waiting[0][1].wait(0.1):
                continue
            answers, seconds = waiting.popleft()[0].result()
            size = max(1, min(2 * size, int(_BATCH_SECONDS / max(seconds, 1e-6))))
            done += len(answers)
            left = (now() - started) * (count - done) / max(done, 1)
            control.tell(name, f"{done:,} of {count:,}", done / count, left)
            yield from answers
