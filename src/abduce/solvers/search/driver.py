"""The whole search: pools of open nodes, worked in rounds on all threads.

A round hands the most promising nodes to a fixed number of tasks. Each starts from the same
incumbent and stops after a fixed effort, so the result is the same on any number of threads.

The Lagrangian bound can make a search a hundred times faster or slower, and no rule tells which
for sure. A long search therefore grows two trees in turns, with and without it, until one closes.
"""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from operator import itemgetter

from abduce.packed.layout import Shelf, pack_problem
from abduce.problem.linear import INFINITY, Candidate, LinearProblem
from abduce.problem.route import Route
from abduce.sampling.warm_start import warm_start
from abduce.solvers.answer import Answer, conclude
from abduce.solvers.control import Control
from abduce.solvers.search.explorer import (
    LONG_ROOM,
    SHORT_ROOM,
    Explored,
    Explorer,
    OpenNode,
    may_share,
)

_TASKS, _NODES_PER_TASK = 32, 4
# In units of effort: a task, what handing one out costs, and a search that counts as long.
_TASK_EFFORT, _TASK_OVERHEAD, _LONG_RUN = 20_000_000, 100_000, 1_000_000_000
_PATIENCE = 30  # effort for each row and chain, before a second tree is considered
_DIVES_PER_SPLIT = 30  # effort on dives, for each unit on splitting the loosest nodes
_STRONG_SIGNAL = 0.25  # a share of the objective's positive weight
_FAVOUR = 6  # how many times the other's effort the more promising tree gets
_POOL_BYTES = 2**27
FIRST_RUNS, LATER_RUNS = 16, 40
# An easy search ends within this effort after this many runs, and sooner than further runs would.
_OPENING_EFFORT, _OPENING_RUNS = 4_000_000, 2
# Tables of more rows x chains than this have smoother scores, and dearer runs.
_MANY_CELLS, _RUNS_ON_MANY = 2_000_000, 6

Map = Callable[..., Iterable[Explored]]


@dataclass
class Tree:
    explorer: Explorer
    pool: list[OpenNode]  # by ascending bound
    task_effort: int
    turns: float = 1  # its effort for each unit of the other tree's
    effort: int = 0
    dived: int = 0  # effort on dives that splitting has not yet made up for

    def take(self, count: int) -> list[OpenNode]:
        if len(self.pool) * (self.pool[0][1].nbytes + 200) < _POOL_BYTES:
            self.pool, taken = self.pool[:-count], self.pool[-count:]
        else:
            # The least promising nodes close soonest, which keeps the pool from growing.
            taken, self.pool = self.pool[:count], self.pool[count:]
        return taken


class Search:
    """The state of one search for what beats `best` and reaches `need`."""

    def __init__(
        self,
        problem: LinearProblem,
        control: Control,
        best: Candidate | None,
        need: int,
        first_will_do: bool,
        shelf: Shelf | None,
    ) -> None:
        self.problem, self.control, self.first_will_do = problem, control, first_will_do
        self.best, self.need, self.shelf = best, need, shelf
        self.cells = problem.context.rows * problem.context.size
        self.bound = problem.ceiling()
        self.nodes = 0
        self.trees = [self.plant()]

    @property
    def effort(self) -> int:
        return sum(tree.effort for tree in self.trees)

    @property
    def least(self) -> int:
        return self.problem.least(self.best, self.need)

    @property
    def answered(self) -> bool:
        return self.bound < self.least or (self.first_will_do and self.best is not None)

    def plant(self, sharing_room: int | None = None, turns: float = 1) -> Tree:
        # The second tree goes through every cut, so it pays to pack for the need as it is now.
        pack = pack_problem if self.shelf is None or sharing_room else self.shelf.packed
        packed = pack(self.problem, self.least)
        effort = max(_TASK_EFFORT, (100 if sharing_room else 10) * self.cells)
        return Tree(Explorer(packed, sharing_room), [(self.bound, packed.root())], effort, turns)

    def sample(self, runs: int) -> None:
        if runs > 0:
            packed, seed = self.trees[-1].explorer.packed, self.control.options.seed
            self.keep(warm_start(packed, self.best, self.need, runs, seed, self.nodes))

    def keep(self, found: Candidate | None) -> None:
        if found is not None and self.problem.beats(found, self.best):
            self.best = found

    def round(self, tree: Tree, tasks: int, nodes: int, effort: int, each: Map = map) -> int:
        """Up to so many tasks, of up to so many nodes and so much effort. Returns their effort."""
        taken, spent = tree.take(tasks * nodes), 0
        handed = [taken[task::tasks] for task in range(min(len(taken), tasks))]
        run = partial(
            tree.explorer.run,
            best=self.best,
            need=self.need,
            effort=effort,
            control=self.control,
            first_will_do=self.first_will_do,
        )
        for explored in (each if len(handed) > 1 else map)(run, handed):
            self.keep(explored.best)
            tree.pool += explored.open
            self.nodes, spent = self.nodes + explored.nodes, spent + explored.effort
        least = self.least
        tree.pool = sorted((node for node in tree.pool if node[0] >= least), key=itemgetter(0))
        self.bound = min(self.bound, tree.pool[-1][0] if tree.pool else least - 1)
        tree.effort += spent
        return spent

    def advance(self, tree: Tree, each: Map) -> None:
        """One round. It at most doubles the effort so far, so that the trees take turns often."""
        if tree.dived > 0:
            # Dives leave the loosest nodes open. Splitting those makes the bound fall steadily.
            spent = self.round(tree, _TASKS, 1, 1, each)
            tree.dived -= _DIVES_PER_SPLIT * (spent + _TASKS * _TASK_OVERHEAD)
            return
        # Until there is a node for every task, short tasks keep threads from idling.
        wanted = self.effort // _TASKS if len(tree.pool) >= _TASKS else 0
        effort = min(max(wanted, tree.task_effort // 8), tree.task_effort)
        tasks = min(max(self.effort // effort, 2), _TASKS)
        spent = self.round(tree, tasks, _NODES_PER_TASK, effort, each)
        tree.dived += spent * (effort == tree.task_effort)

    def second_tree(self) -> Tree | None:
        """A tree for the Lagrangian bound, if its time has come.

        It goes through the rows one by one, and gains most on fine cuts and under a strong signal.
        """
        limit, context = self.problem.max_conditions, self.problem.context
        if not may_share(self.problem):
            return None
        fine = 2 * context.conditions >= context.rows
        strong = self.least > _STRONG_SIGNAL * self.problem.ceiling()
        if self.effort < _LONG_RUN and not (fine and strong):
            return None
        room = SHORT_ROOM if strong and limit is not None else LONG_ROOM
        return self.plant(room, _FAVOUR if fine else 1 / _FAVOUR)

    def open(self, runs: int) -> None:
        """The warm start, around a first short search."""
        runs = min(runs, _RUNS_ON_MANY) if self.cells > _MANY_CELLS else runs
        self.sample(min(runs, _OPENING_RUNS))
        if self.trees[0].explorer.packed.problem is not self.problem and self.least > 0:
            # The empty set can no longer win, and the search is quicker without its guard.
            self.trees = [self.plant()]
        if not self.answered:
            self.round(self.trees[0], 1, 1, _OPENING_EFFORT + self.cells)
        if not self.answered:
            self.sample(runs - _OPENING_RUNS)

    def run(self, each: Map) -> None:
        control, unit = self.control, self.problem.objective.unit
        next_sample = patience = _PATIENCE * max(self.cells, 700_000)
        most = control.effort
        while not self.answered and not control.stopped() and self.effort < most:
            if self.best and self.bound <= self.best.value + self.problem.objective.tolerance:
                most = min(most, self.effort + control.tie_breaking(self.effort).effort)
            if self.effort >= next_sample:
                self.sample(max(2, min(LATER_RUNS, self.effort // (50 * self.cells + 1))))
                next_sample = 2 * self.effort + 50 * _TASK_EFFORT
            if len(self.trees) == 1 and self.effort >= patience and (tree := self.second_tree()):
                self.trees.append(tree)
            self.advance(min(self.trees, key=lambda tree: tree.effort / tree.turns), each)
            if not self.answered:
                best = None if self.best is None else float(self.best.value * unit)
                control.tell_gap("Searching", best, float(self.bound * unit))


def search(
    problem: LinearProblem,
    control: Control,
    best: Candidate | None = None,
    need: int = -INFINITY,
    *,
    first_will_do: bool = False,
    runs: int = FIRST_RUNS,
    shelf: Shelf | None = None,
) -> Answer:
    """The best subgroup that reaches `need`, or with `first_will_do` any that does."""
    state = Search(
        problem, control, best if best and best.value >= need else None, need, first_will_do, shelf
    )
    state.open(runs)
    if not state.answered:
        with ThreadPoolExecutor(control.threads) as threads:
            state.run(threads.map if control.threads > 1 else map)
    stopped = None if state.answered else control.stopped() or "time_limit"
    route, tolerance = Route(nodes=state.nodes), problem.objective.tolerance
    answer = conclude(stopped, state.best, state.bound, route, tolerance)
    return replace(answer, effort=state.effort)
