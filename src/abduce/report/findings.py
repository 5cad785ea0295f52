"""What a paper would report of a result: each subgroup's table, and how far to trust it."""

from collections.abc import Iterator
from dataclasses import dataclass

from abduce.inference.holdout import HoldoutTest
from abduce.inference.verdict import Verdict
from abduce.options.spelling import spelled
from abduce.problem.solution import Expected, Solution, Subgroup
from abduce.report.blocks import Block, Text, counted, number, percent
from abduce.report.figures import figure_blocks, value_words
from abduce.targets.estimates import TAIL
from abduce.targets.figures import Curves, Figures


@dataclass(frozen=True)
class Finding:
    """A subgroup's figures: of the held-out rows if there are any, else of those that chose it."""

    subgroup: Subgroup
    figures: Figures
    size: int
    rows: int
    p_value: float | None = None  # on the held-out rows
    curves: tuple[Curves, ...] = ()  # likewise

    @property
    def held_out(self) -> bool:
        return self.p_value is not None

    @property
    def claim(self) -> str:
        if not self.subgroup.conditions:
            return nothing_found(self.subgroup)
        figures, rows = self.figures, counted(self.size, "held-out row" if self.held_out else "row")
        if figures.inside.value is None or figures.outside.value is None:
            return f"The rows where {self.subgroup.description} cannot be compared with the rest."
        return (
            f"In {rows} ({percent(self.size / self.rows)} of {self.rows:,}), "
            f"{figures.claim.format(value_words(figures.inside))}, against "
            f"{value_words(figures.outside)} in the rest. They are the rows where "
            f"{self.subgroup.description}."
        )

    @property
    def doubt(self) -> str:
        """Why it may be chance, if it may."""
        if not self.subgroup.conditions:
            return ""
        if self.p_value is not None:
            text = f"This may be chance: on the held-out rows, {p_words(self.p_value)} (one-sided)"
            return f"{text}, and the 95% interval allows no difference." * (self.p_value >= TAIL)
        expected = self.subgroup.standing.expected
        if expected is None or not expected.may_be_chance:
            return ""
        return f"This may be chance: on new rows, expect a score of {expected_words(expected)}."

    def blocks(self, title: str) -> Iterator[Block]:
        yield Text(title, "heading")
        yield Text(self.subgroup.description, "description")
        yield from figure_blocks(self.figures)


def nothing_found(subgroup: Subgroup) -> str:
    if subgroup.status != "optimal":
        return "No subgroup has been found yet that beats the whole table."
    return "No subgroup beats the whole table."


def p_words(p_value: float) -> str:
    return f"p = {p_value:.3g}"


def rough(value: float) -> str:
    """A score that is known only roughly."""
    return f"{round(value, 3) + 0.0:.3f}" if abs(value) < 1000 else number(value)


def expected_words(expected: Expected) -> str:
    return f"{rough(expected.score)} (95% interval {rough(expected.low)} to {rough(expected.high)})"


def findings(result: Solution | Verdict) -> list[Finding]:
    if isinstance(result, Solution):
        return [Finding(s, s.figures, s.standing.size, s.standing.rows) for s in result.subgroups]
    if not isinstance(test := result.test, HoldoutTest):
        return findings(result.solution)
    pairs = zip(result.solution.subgroups, test.subgroups, strict=True)
    return [
        Finding(s, held.figures, held.size, held.rows, held.adjusted, held.curves)
        for s, held in pairs
    ]


def title_of(subgroup: Subgroup, place: int, several: bool) -> str:
    name = f"Subgroup {place}" if several else "Best subgroup"
    left = ", among the rows that earlier ones leave" * (subgroup.problem.left is not None)
    return f"{name} for {subgroup.direction} {subgroup.problem.target.words}{left}"


def doubt_blocks(found: list[Finding]) -> list[Block]:
    """The first line of a result, if it needs one."""
    return [Text(found[0].doubt, "caution")] if found and found[0].doubt else []


def flattery_note() -> Block:
    return Text(
        spelled(
            "The same rows chose the subgroup and gave its table, which flatters it. For a table "
            "to publish, run a test with --holdout 0.5, which chooses again on half of the rows."
        ),
        "note",
    )


def table_blocks(found: list[Finding]) -> Iterator[Block]:
    shown = [(place, own) for place, own in enumerate(found, 1) if own.subgroup.conditions]
    for place, own in shown:
        rows = f", on {counted(own.rows, 'held-out row')}" * own.held_out
        yield from own.blocks(f"{title_of(own.subgroup, place, len(found) > 1)}{rows}:")
        if place > 1 and own.doubt:
            yield Text(own.doubt, "caution")
    if shown and not shown[0][1].held_out:
        yield flattery_note()
