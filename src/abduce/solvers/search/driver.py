"""The whole search: pools of open nodes, worked in rounds on all threads.

A round hands the most promising nodes to a fixed number of tasks. Each starts from the same
incumbent and stops after a fixed effort, so the result is the same on any number of threads.

The Lagrangian bound can make a search a hundred times faster or slower, and no rule tells which
for sure. A long search therefore grows two trees in turns, with and without it, until one closes.
Under a short length limit, the second tree comes from cross tables (crossing.py) instead.

A tree's own bound stays high until it nearly closes. So a small share of the effort goes to a
*ladder* of easier proofs: that nothing reaches a level, which is lowered rung by rung.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property, partial
from math import inf

from abduce.packed.layout import Shelf, pack_problem
from abduce.packed.twins import without_twins
from abduce.problem.linear import INFINITY, Candidate, LinearProblem
from abduce.problem.route import Route
from abduce.sampling.warm_start import warm_start
from abduce.solvers.answer import Answer, conclude
from abduce.solvers.control import Control
from abduce.solvers.search.axes import Map
from abduce.solvers.search.crossing import least_effort
from abduce.solvers.search.explorer import LONG_ROOM, SHORT_ROOM, Explorer, may_share
from abduce.solvers.search.trees import TASKS, CrossedTree, Tree

_NODES_PER_TASK = 4
# In units of effort: a task, and a search that counts as long.
_TASK_EFFORT, _LONG_RUN = 20_000_000, 1_000_000_000
_PATIENCE = 30  # effort for each row and chain, before a second tree is considered
# The ladder's share of the effort past the first so much, and each rung's share of the gap.
_LADDER_SHARE, _LADDER_START, _RUNG = 1 / 16, 500_000_000, 0.25
_FEWEST_TO_CROSS, _LONG_TABLE = 2**15, 2**17  # rows
_SHORT_CHAIN = 16  # levels
_FAINT_SIGNAL, _STRONG_SIGNAL = 0.03, 0.25  # shares of the objective's positive weight
_FAVOUR = 6  # how many times the other's effort the more promising tree gets
FIRST_RUNS, LATER_RUNS = 16, 40
# An easy search ends within this effort after this many runs, and sooner than further runs would.
_OPENING_EFFORT, _OPENING_RUNS = 4_000_000, 2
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
        shelf: Shelf | None,
    ) -> None:
        self.problem, self.control, self.first_will_do = problem, control, first_will_do
        self.best, self.need, self.shelf = best, need, shelf
        self.cells = problem.context.rows * problem.context.size
        self.patience = _PATIENCE * max(self.cells, 700_000)
        self.bound = problem.ceiling()
        self.nodes = 0
        self.trees = [self.plant()]
        self.ladder: Tree | None = None

    @property
    def effort(self) -> int:
        return sum(tree.effort for tree in (*self.trees, self.ladder) if tree)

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
        packed = without_twins(packed) if sharing_room else packed
        effort = max(_TASK_EFFORT, (100 if sharing_room else 2) * self.cells)
        return Tree(Explorer(packed, sharing_room), [(self.bound, packed.root())], effort, turns)

    def sample(self, runs: int) -> None:
        if runs > 0:
            packed, seed = self.trees[-1].explorer.packed, self.control.options.seed
            self.keep(warm_start(packed, self.best, self.need, runs, seed, self.nodes))

    def keep(self, found: Candidate | None) -> None:
        if found is not None and self.problem.beats(found, self.best):
            self.best = found

    def round(self, tree: Tree, tasks: int, nodes: int, effort: int, each: Map = map) -> None:
        """Up to so many tasks, of up to so many nodes and so much effort."""
        taken = tree.take(tasks * nodes)
        handed = [taken[task::tasks] for task in range(min(len(taken), tasks))]
        run = partial(
            tree.explorer.run,
            best=self.best,
            need=max(self.need, tree.need),
            effort=effort,
            control=self.control,
            first_will_do=self.first_will_do,
        )
        for explored in (each if len(handed) > 1 else map)(run, handed):
            self.keep(explored.best)
            tree.pool += explored.open
            self.nodes, tree.effort = self.nodes + explored.nodes, tree.effort + explored.effort
        self.bound = min(self.bound, tree.prune(self.least))

    def advance(self, tree: Tree, each: Map) -> None:
        """One round. It at most doubles the effort so far, so that the trees take turns often."""
        tree.refill(self.least, self.bound, each)
        spent = tree.effort if tree is self.ladder else self.effort
        # Until there is a node for every task, short tasks keep threads from idling.
        wanted = spent // TASKS if len(tree.pool) >= TASKS else 0
        effort = min(max(wanted, tree.task_effort // 8), tree.task_effort)
        self.round(tree, min(max(spent // effort, 2), TASKS), _NODES_PER_TASK, effort, each)

    def rung(self) -> Tree:
        """The ladder's tree. Once the bound is below its level, it starts again on a lower one."""
        if self.ladder is None or self.bound < self.ladder.need:
            tree = max(self.trees, key=lambda tree: tree.turns)
            lowest = max(self.least, self.problem.ceiling() - self.problem.objective.mass)
            self.ladder = Tree(
                tree.explorer,
                [(self.bound, tree.explorer.packed.root())],
                tree.task_effort,
                need=self.bound - int(_RUNG * (self.bound - lowest)),
                effort=self.ladder.effort if self.ladder else 0,
            )
        return self.ladder

    def next_tree(self) -> Tree:
        climbed = self.ladder.effort if self.ladder else 0
        if climbed < _LADDER_SHARE * (self.effort - _LADDER_START) and not self.first_will_do:
            return self.rung()
        return min(self.trees, key=lambda tree: tree.effort / tree.turns)

    @property
    def fine(self) -> bool:
        return 2 * self.problem.context.conditions >= self.problem.context.rows

    def sharing_tree(self) -> Tree | None:
        """A tree for the Lagrangian bound, if its time has come.

        It goes through the rows one by one, and gains most on fine cuts and under a strong signal.
        """
        if not may_share(self.problem) or self.effort < self.patience:
            return None
        strong = self.least > _STRONG_SIGNAL * self.problem.ceiling()
        if self.effort < _LONG_RUN and not (self.fine and strong):
            return None
        room = SHORT_ROOM if strong and self.problem.max_conditions is not None else LONG_ROOM
        return self.plant(room, _FAVOUR if self.fine else 1 / _FAVOUR)

    @cached_property
    def cost_of_crossing(self) -> float:
        """Cross tables cost the same whatever the constraints, which can spare a tree much."""
        plain = all(row.is_size for row in self.problem.constraints)
        if not plain or self.problem.context.rows < _FEWEST_TO_CROSS:
            return inf
        return least_effort(self.trees[0].explorer.packed)

    def crossed_tree(self, each: Map) -> Tree | None:
        """A tree from cross tables, once the first has had as much effort as they would take.

        On a long table of fine cuts they start sooner, the more so the weaker the signal. Their
        coarse bins cannot tell a faint one from none. On short chains, a tree is quicker than its
        effort says.
        """
        signal = self.least / max(self.problem.ceiling(), 1)
        context = self.problem.context
        share = 4.0 if context.conditions < _SHORT_CHAIN * context.size else 1.0
        if self.fine and context.rows >= _LONG_TABLE:
            share = 2 * signal**2
        if signal <= _FAINT_SIGNAL or self.effort < share * self.cost_of_crossing:
            return None
        return CrossedTree(self.trees[0], 2 * _FAVOUR, self.least, each)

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

    def drop_twins(self) -> None:
        """Start the first tree again, if some columns can be left out."""
        tree = self.trees[0]
        if (packed := without_twins(tree.explorer.packed)) is not tree.explorer.packed:
            tree.explorer, tree.pool = Explorer(packed), [(self.bound, packed.root())]

    def run(self, each: Map) -> None:
        control, unit = self.control, self.problem.objective.unit
        next_sample, most, twins_due = self.patience, control.effort, self.patience / 4
        while not self.answered and not control.stopped() and self.effort < most:
            if self.best and self.bound <= self.best.value + self.problem.objective.tolerance:
                most = min(most, self.effort + control.tie_breaking(self.effort).effort)
            if self.effort >= twins_due:
                twins_due = inf
                self.drop_twins()
            if self.effort >= next_sample:
                self.sample(max(2, min(LATER_RUNS, self.effort // (50 * self.cells + 1))))
                next_sample = 2 * self.effort + 50 * _TASK_EFFORT
            if len(self.trees) == 1 and (tree := self.sharing_tree() or self.crossed_tree(each)):
                self.trees.append(tree)
            self.advance(self.next_tree(), each)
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
