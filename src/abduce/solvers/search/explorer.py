"""The search kernel with its scratch space: open nodes in, the nodes still open out."""

import threading
from dataclasses import dataclass

import numpy as np

from abduce.arrays import Codes
from abduce.kernels.signatures import blank
from abduce.packed.forms import OBJECTIVE
from abduce.packed.incumbent import Incumbent, to_beat
from abduce.packed.layout import Packed
from abduce.problem.linear import Candidate, LinearProblem
from abduce.solvers.control import Control
from abduce.solvers.search.heads import Heads
from abduce.solvers.search.labels import Labels, label_codes, new_labels
from abduce.solvers.search.lagrangian import Shares
from abduce.solvers.search.node import Node, Workspace, new_workspace
from abduce.solvers.search.tree import Odometer, Stack, explore

# The bound of what lies in a node, and its ranges: the loose ends above the tight ends.
OpenNode = tuple[int, Codes]

_STACK = 128
# The kernel returns after this much effort, so that a stop is prompt.
_SLICE = 20_000_000
_SETTLING = 50_000  # the effort of a step in heads.py
# Past this many rows x chains, the Lagrangian bound's table would take too much memory.
_SHARING_CELLS = 2**26
# Under a length limit, rows are shared only with room for this many more conditions.
LONG_ROOM, SHORT_ROOM = 5, 2
_NO_SHARES, _NO_LABELS = blank(Shares), blank(Labels)


@dataclass(frozen=True)
class Explored:
    best: Candidate | None  # only if it beats the one given
    open: list[OpenNode]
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
            depths = np.arange(context.chains.bins[context.chains.coding[chain]] + 1)
            cuts = start + np.searchsorted(sets.level[start:stop], depths, "right")
            table[:, chain] = cuts[context.depths(chain)[packed.rows]]
    return table


def _new_shares(packed: Packed, dropping: Codes, least_room: int) -> Shares:
    (slots, chains), cuts = dropping.shape, len(packed.sets.level)
    return Shares(
        least_room=least_room,
        dropping=dropping,
        gathered=Node(np.empty(chains, np.int32), np.empty(chains, np.int32)),
        entries=np.empty(dropping.size + 1, np.int32),
        starts=np.zeros(slots + 1, np.int64),
        weight=np.empty(slots),
        sole=np.empty(cuts),
        positive=np.empty(cuts),
        negative=np.empty(cuts),
        barred=np.empty(cuts),
        net=np.empty(cuts),
        usage=np.empty(cuts),
        pull=np.empty(cuts),
        peak=np.zeros(chains),
        top=np.zeros(chains + 1),
        choice=np.empty(chains, np.int32),
        price=np.zeros(len(packed.forms.floor)),
    )


class Explorer:
    """Runs the kernel on a packed problem, from any number of threads.

    It uses the Lagrangian bound only if it is given a `sharing_room`.
    """

    def __init__(self, packed: Packed, sharing_room: int | None = None) -> None:
        self.packed, self.sharing_room = packed, sharing_room
        self._dropping = None if sharing_room is None else _dropping(packed)
        self._heads = Heads(packed) if packed.problem.context.members else None
        self._codes = label_codes(packed) if self._heads else None
        self._ceiling, self._local = packed.problem.ceiling(), threading.local()

    def _scratch(self) -> tuple[Workspace, Shares, Labels, Codes]:
        if not hasattr(self._local, "scratch"):
            packed, shares = self.packed, _NO_SHARES
            if self._dropping is not None and self.sharing_room is not None:
                shares = _new_shares(packed, self._dropping, self.sharing_room)
            ends = np.empty((2, _STACK, packed.problem.context.size), np.int32)
            labels = _NO_LABELS if self._codes is None else new_labels(packed, self._codes)
            self._local.scratch = new_workspace(packed), shares, labels, ends
        scratch: tuple[Workspace, Shares, Labels, Codes] = self._local.scratch
        return scratch

    def _settle(self, heads: Heads, waiting: list[OpenNode], best: Incumbent) -> OpenNode | None:
        """Take the last waiting node if it is settled, and else leave its parts in its place."""
        (bound, ranges), criteria, mark = waiting.pop(), self.packed.criteria, best.mark
        ranges, length = ranges.copy(), heads.length(ranges)
        limit = criteria.limit
        if min(bound, self._ceiling) <= mark.value + criteria.tolerance:
            limit = min(limit, mark.length - 1) if criteria.prefer_short else -1
        if (parts := heads.settle(ranges, limit - length)) is None:
            return bound, ranges
        waiting += [(bound, part) for part in parts]
        return None

    def run(
        self,
        nodes: list[OpenNode],
        best: Candidate | None,
        need: int,
        effort: int,
        control: Control,
        first_will_do: bool = False,
    ) -> Explored:
        """Search these nodes, last first. The answer does not depend on earlier runs."""
        packed = self.packed
        work, shares, labels, ends = self._scratch()
        if shares is not _NO_SHARES:
            shares.usage[:] = shares.price[:] = 0
            shares.price[OBJECTIVE] = 1
        stack = Stack(ends[0], ends[1], np.empty(_STACK, np.int64))
        incumbent, run = to_beat(packed, best, need), Odometer.new()

        def push(node: OpenNode) -> None:
            stack.bounds[run.depth], ends[:, run.depth] = node
            run.depth += 1

        waiting = list(nodes) if self._heads else []
        for node in () if self._heads else nodes:
            push(node)
        while (run.depth or waiting) and run.depth < _STACK:
            if run.effort >= effort or control.stopped():
                break
            if self._heads and not run.depth:
                if (settled := self._settle(self._heads, waiting, incumbent)) is None:
                    run.effort += _SETTLING
                    continue
                push(settled)
            explore(
                packed.sets,
                packed.forms,
                packed.criteria,
                work,
                shares,
                labels,
                incumbent,
                stack,
                run,
                min(effort, int(run.effort) + _SLICE),
                first_will_do,
            )
            if first_will_do and incumbent.mark.found:
                break
        left = [(int(stack.bounds[depth]), ends[:, depth].copy()) for depth in range(run.depth)]
        return Explored(incumbent.found(packed), waiting + left, int(run.nodes), int(run.effort))
