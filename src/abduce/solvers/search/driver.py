"""The whole search: a pool of open nodes, worked in rounds on all threads.

A round hands the most promising nodes to a fixed number of tasks. Each starts from the same
incumbent and stops after a fixed effort, so the result is the same on any number of threads.
"""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from operator import itemgetter

from abduce.problem.linear import INFINITY, Candidate, LinearProblem
from abduce.problem.packed import pack_problem
from abduce.sampling.warm_start import warm_start
from abduce.solvers.control import Control, Outcome, conclude
from abduce.solvers.search.explorer import (
    LONG_ROOM,
    SHARING_CELLS,
    SHORT_ROOM,
    Explored,
    Explorer,
    Node,
)

_TASKS, _NODES_PER_TASK, _NODES_AT_FIRST = 32, 4, 32
# In units of effort: a task, what handing one out costs, and a search that counts as long.
_TASK_EFFORT, _TASK_OVERHEAD, _LONG_RUN = 20_000_000, 100_000, 2_000_000_000
_PATIENCE = 30  # effort for each row and chain, before the shared bound is considered
_DIVES_PER_SPLIT = 30  # effort on dives, for each unit on splitting the loosest nodes
_STRONG_SIGNAL = 0.25  # a share of the objective's positive weight
_POOL_BYTES = 2**27
FIRST_RUNS, LATER_RUNS = 16, 40
_OPENING_RUNS, _OPENING_EFFORT = 2, 4_000_000
# Tables of more rows x chains than this have smoother scores, and dearer runs.
_MANY_CELLS, _RUNS_ON_MANY = 2_000_000, 6


class Search:
    """The state of one search for what beats `best` and reaches `need`."""

    def __init__(
        self,
        problem: LinearProblem,
        control: Control,
        best: Candidate | None,
        need: int,
        first_will_do: bool,
    ) -> None:
        self.problem, self.control, self.first_will_do = problem, control, first_will_do
        self.best, self.need = best, need
        self.bound = problem.ceiling()
        self.nodes = self.effort = 0
        self.restart()

    def restart(self, sharing_room: int | None = None) -> None:
        packed = pack_problem(self.problem, self.problem.least(self.best, self.need))
        self.explorer = Explorer(packed, sharing_room)
        self.pool: list[Node] = [(self.bound, packed.root())]

    def sample(self, runs: int) -> None:
        if runs > 0:
            seed = self.control.options.seed, self.nodes
            self.keep(warm_start(self.explorer.packed, self.best, self.need, runs, *seed))

    def keep(self, found: Candidate | None) -> None:
        if found is not None and self.problem.beats(found, self.best):
            self.best = found

    @property
    def answered(self) -> bool:
        return not self.pool or (self.first_will_do and self.best is not None)

    def round(
        self, nodes: int, effort: int, each: Callable[..., Iterable[Explored]], tasks: int = _TASKS
    ) -> None:
        count = min(len(self.pool), nodes)
        if len(self.pool) * (self.pool[0][1].nbytes + 200) < _POOL_BYTES:
            self.pool, taken = self.pool[:-count], self.pool[-count:]
        else:
            # The least promising nodes close soonest, which keeps the pool from growing.
            taken, self.pool = self.pool[:count], self.pool[count:]
        shares = [taken[task::tasks] for task in range(min(count, tasks))]
        run = partial(
            self.explorer.run,
            best=self.best,
            need=self.need,
            effort=effort,
            control=self.control,
            first_will_do=self.first_will_do,
        )
        for explored in (each if len(shares) > 1 else map)(run, shares):
            self.keep(explored.best)
            self.pool += explored.open
            self.nodes += explored.nodes
            self.effort += explored.effort
        least = self.problem.least(self.best, self.need)
        self.pool = sorted((node for node in self.pool if node[0] >= least), key=itemgetter(0))
        self.bound = self.pool[-1][0] if self.pool else least - 1

    def run(self, each: Callable[..., Iterable[Explored]]) -> None:
        control, context = self.control, self.problem.context
        cells, unit = context.rows * context.size, self.problem.objective.unit
        # Most problems end before the shared bound would have paid for its first few uses.
        patience = _PATIENCE * max(cells, 200_000)
        restarts = [patience, _LONG_RUN + patience] if cells <= SHARING_CELLS else []
        effort, next_sample, dived = max(_TASK_EFFORT, 10 * cells), patience, 0
        while not self.answered and not control.stopped():
            if self.effort >= next_sample:
                self.sample(max(2, min(LATER_RUNS, self.effort // (50 * cells + 1))))
                next_sample = 2 * self.effort + 50 * _TASK_EFFORT
            if restarts and self.effort >= restarts[0]:
                del restarts[0]
                if (room := self.sharing_room(long_run=not restarts)) != self.explorer.sharing_room:
                    # The tree so far was branched for another bound, and would hold this one back.
                    self.restart(room)
                    effort = max(_TASK_EFFORT, 100 * cells)
            before = self.effort
            if self.effort < _TASK_EFFORT:
                # Most searches are too short to be worth sharing out.
                self.round(_NODES_AT_FIRST, _TASK_EFFORT, each, tasks=1)
            elif len(self.pool) < _TASKS:
                # Until there is a node for every task, short tasks keep threads from idling.
                self.round(_TASKS, effort // 8, each)
            elif dived > 0:
                # Dives leave the loosest nodes open. Splitting those makes the bound fall steadily.
                self.round(_TASKS, 1, each)
                dived -= _DIVES_PER_SPLIT * (self.effort - before + _TASKS * _TASK_OVERHEAD)
            else:
                self.round(_TASKS * _NODES_PER_TASK, effort, each)
                dived += self.effort - before
            if self.pool:
                best = None if self.best is None else float(self.best.value * unit)
                control.tell_gap("Searching", best, float(self.bound * unit))

    def sharing_room(self, long_run: bool) -> int | None:
        """Where the shared bound is likely to pay, if anywhere.

        It sees little of a length limit, and never pays under a tight one. A strong signal leaves
        it a small gap; with a weak one, even shares come first.
        """
        limit, least = self.problem.max_conditions, self.problem.least(self.best, self.need)
        strong = least > _STRONG_SIGNAL * self.problem.ceiling()
        if (limit is not None and limit <= LONG_ROOM) or not (strong or long_run):
            return None
        return SHORT_ROOM if strong and limit is not None else LONG_ROOM


def search(
    problem: LinearProblem,
    control: Control,
    best: Candidate | None = None,
    need: int = -INFINITY,
    *,
    first_will_do: bool = False,
    runs: int = FIRST_RUNS,
) -> Outcome:
    """The best subgroup that reaches `need`, or with `first_will_do` any that does."""
    state = Search(
        problem, control, best if best and best.value >= need else None, need, first_will_do
    )
    cells = problem.context.rows * problem.context.size
    runs = min(runs, _RUNS_ON_MANY) if cells > _MANY_CELLS else runs
    state.sample(min(runs, _OPENING_RUNS))
    if state.explorer.packed.problem is not problem and problem.least(state.best, need) > 0:
        # The empty set can no longer win, and the search is quicker without its guard.
        state.restart()
    # An easy search ends in one call, and sooner than further runs would.
    if not state.answered:
        state.round(1, _TASK_EFFORT if runs <= _OPENING_RUNS else _OPENING_EFFORT + cells, map)
    if not state.answered:
        state.sample(runs - _OPENING_RUNS)
        with ThreadPoolExecutor(control.threads) as threads:
            state.run(threads.map if control.threads > 1 else map)
    stopped = None if state.answered else control.stopped() or "time_limit"
    return replace(conclude(stopped, state.best, state.bound, "search"), nodes=state.nodes)
