"""The search kernel with its scratch space: open nodes in, the nodes still open out."""

import threading
from dataclasses import dataclass

import numpy as np

from abduce.arrays import Codes
from abduce.kernels import bits
from abduce.kernels.child import abandon_compiling_on
from abduce.packed.incumbent import FOUND, to_beat
from abduce.packed.layout import Packed
from abduce.problem.linear import Candidate, LinearProblem
from abduce.solvers.control import Control
from abduce.solvers.search.bounds import Work
from abduce.solvers.search.even import MOST_PARTS
from abduce.solvers.search.lagrangian import USAGE, Shares
from abduce.solvers.search.tree import DEPTH, EFFORT, NODES, explore

# The bound of what lies in a node, and its ranges.
Node = tuple[int, Codes]

_STACK = 128
# The kernel returns after this much effort, so that a stop is prompt.
_SLICE = 20_000_000
# Past this many rows x chains, the Lagrangian bound's table would take too much memory.
_SHARING_CELLS = 2**26
# Under a length limit, rows are shared only with room for this many more conditions.
LONG_ROOM, SHORT_ROOM = 5, 2


@dataclass(frozen=True)
class Explored:
    best: Candidate | None  # only if it beats the one given
    open: list[Node]
    nodes: int
    effort: int


def may_share(problem: LinearProblem) -> bool:
    """Whether the Lagrangian bound can pay. It sees little of a length limit."""
    limit, cells = problem.max_conditions, problem.context.rows * problem.context.size
    return cells <= _SHARING_CELLS and (limit is None or limit > LONG_ROOM)


def _dropping(packed: Packed) -> Codes:
    context, sets = packed.problem.context, packed.sets
    table = np.zeros((64 * packed.words, context.size), np.int32)
    for chain in range(context.size):
        start, stop = sets.first[chain : chain + 2]
        if stop > start + 1:
            depths = np.arange(context.chains.bins[context.chains.column[chain]] + 1)
            cuts = start + np.searchsorted(sets.level[start:stop], depths, "right")
            table[:, chain] = cuts[context.depths(chain)[packed.rows]]
    return table


def _new_work(packed: Packed) -> Work:
    chains, forms = packed.problem.context.size, len(packed.forms.floor)
    sets = bits.empty_sets(bits.LAYERS + 3, packed.words)
    of_forms, of_chains = np.zeros((2, forms), np.int64), np.zeros((4, chains + 1), np.int64)
    parts = np.empty((2, chains, MOST_PARTS + 2), np.int64)
    return Work(
        outer=sets[0],
        layers=sets[2:],
        inner=sets[3],
        spare=sets[1],
        values=of_forms[0],
        slack=of_forms[1],
        open=of_chains[0],
        chosen=of_chains[1],
        gain=of_chains[2],
        top=of_chains[3],
        loss=np.zeros((forms, chains), np.int64),
        width=np.zeros(chains),
        ends=parts[0],
        net=parts[1],
    )


def _new_shares(packed: Packed, dropping: Codes) -> Shares:
    (rows, chains), forms = dropping.shape, len(packed.forms.floor)
    ranges = np.empty((3, chains), np.int32)
    return Shares(
        dropping,
        ranges[:2],
        np.empty(dropping.size + 1, np.int32),
        np.zeros(rows + 1, np.int64),
        np.empty(rows),
        np.empty((USAGE + 1, len(packed.sets.level))),
        np.zeros((2, chains + 1)),
        ranges[2],
        np.zeros(forms),
    )


class Explorer:
    """Runs the kernel on a packed problem, from any number of threads.

    It uses the Lagrangian bound only if it is given a `sharing_room`.
    """

    def __init__(self, packed: Packed, sharing_room: int | None = None) -> None:
        self.packed, self.sharing_room = packed, sharing_room
        self._dropping = None if sharing_room is None else _dropping(packed)
        self._local = threading.local()

    def _scratch(self) -> tuple[Work, Shares | None, Codes]:
        if not hasattr(self._local, "scratch"):
            packed = self.packed
            stack = np.empty((_STACK, 2, packed.problem.context.size), np.int32)
            shares = None if self._dropping is None else _new_shares(packed, self._dropping)
            self._local.scratch = _new_work(packed), shares, stack
        scratch: tuple[Work, Shares | None, Codes] = self._local.scratch
        return scratch

    def run(
        self,
        nodes: list[Node],
        best: Candidate | None,
        need: int,
        effort: int,
        control: Control,
        first_will_do: bool = False,
    ) -> Explored:
        """Search these nodes, last first. The answer does not depend on earlier runs."""
        packed = self.packed
        work, shares, stack = self._scratch()
        if shares is not None:
            shares.cuts[USAGE], shares.price[:], shares.price[0] = 0, 0, 1
        incumbent, bounds = to_beat(packed, best, need), np.empty(_STACK, np.int64)
        for depth, (bound, ranges) in enumerate(nodes):
            bounds[depth], stack[depth] = bound, ranges
        tally = np.array([len(nodes), 0, 0, 0, first_will_do, self.sharing_room or 0], np.int64)
        # Without shares nothing is gained by leaving: shortening the best so far needs that kernel.
        with abandon_compiling_on(None if shares is None else control.interrupt):
            while 0 < tally[DEPTH] < _STACK and tally[EFFORT] < effort and not control.stopped():
                explore(
                    packed.sets,
                    packed.forms,
                    packed.rules,
                    work,
                    shares,
                    incumbent,
                    stack,
                    bounds,
                    tally,
                    min(effort, int(tally[EFFORT]) + _SLICE),
                )
                if first_will_do and incumbent.state[FOUND]:
                    break
        left = [(int(bounds[depth]), stack[depth].copy()) for depth in range(tally[DEPTH])]
        return Explored(incumbent.found(packed), left, int(tally[NODES]), int(tally[EFFORT]))
