"""The curves that a question draws beside its figures, such as Kaplan and Meier's."""

from collections.abc import Callable, Iterator
from functools import partial

from abduce.report.canvas import ACCENT, INSIDE, Axes, literal, titled
from abduce.report.findings import Finding
from abduce.targets.figures import Curves


def steps(curves: Curves, ax: Axes = None) -> Axes:
    """The first half of the lines has one colour, and the second another."""
    ax = titled(ax, curves.title, curves.x, curves.y)
    for place, (name, (x, y)) in enumerate(curves.lines.items()):
        half, turn = divmod(place, max(1, len(curves.lines) // 2))
        style = {"color": ACCENT if half else INSIDE, "linestyle": "--" if turn else "-"}
        ax.step(x, y, where="post", label=literal(name), **style)
    ax.set_ylim(bottom=0)
    ax.margins(x=0)
    ax.legend(frameon=False, fontsize="small")
    return ax


def curve_plots(finding: Finding) -> Iterator[Callable[..., Axes]]:
    """Of the held-out rows, if there are any."""
    subgroup = finding.subgroup
    own = finding.curves if finding.held_out else subgroup.problem.target.curves(subgroup.mask)
    yield from (partial(steps, curves) for curves in own)
