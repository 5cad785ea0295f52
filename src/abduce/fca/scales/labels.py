"""The labels of another table, seen from the table on which a condition was found."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from abduce.arrays import Mask
from abduce.data.answers import is_no_answer, scale_order
from abduce.data.column import Column, plain
from abduce.data.labels import TRUTHS, as_number, find, is_blank, same_word, shared_name
from abduce.data.orders import stated_order
from abduce.errors import InputError, listing
from abduce.fca.scale import Condition, no_condition


def levels_of(column: Column) -> tuple[Any, ...]:
    """What a condition must remember in order to tell a label from a missing cell."""
    if column.kind == "ordinal":
        return tuple(plain(label) for label in column.values)
    return tuple(filter(is_blank, column.values)) if column.kind == "nominal" else ()


def typed_label(column: Column, op: str, text: Any) -> Any:
    """The column's label that a user means."""
    labels = [plain(label) for label in column.values]
    if (place := find(text, labels)) is None:
        off = column.kind == "ordinal" and is_no_answer(text)
        advice = " On a scale it counts as missing, unless the column is --nominal."
        raise no_condition(column, op, text, f", which has no such value.{advice * off}")
    return labels[place]


def _spellings(label: Any) -> set[Any]:
    """Labels that `find` takes for the same have one of these in common."""
    return {same_word(label), as_number(label), TRUTHS.get(str(label).casefold())} - {None}


class OnLabels(Condition):
    """A condition that finds its labels again, however another table spells them."""

    def equal_to(self, wanted: Any, column: Column) -> Mask:
        labels = [plain(value) for value in column.values]
        equal: Mask = np.arange(len(labels)) == find(wanted, labels)
        if not equal.any():
            equal = np.array([shared_name(label) == wanted for label in labels], bool)
        return equal

    def among(self, wanted: tuple[Any, ...], column: Column) -> Mask:
        """`equal_to` for many labels, in a time that grows with their number and not its square."""
        near: dict[Any, list[int]] = {}
        for place, label in enumerate(map(plain, column.values)):
            for key in _spellings(label) | _spellings(shared_name(label)):
                near.setdefault(key, []).append(place)
        met = np.zeros(len(column.values), bool)
        for label in wanted:
            if places := sorted({n for key in _spellings(label) for n in near.get(key, ())}):
                met[places] |= self.equal_to(label, replace(column, values=column.values[places]))
        return met

    def check_alike(self, wanted: Any, column: Column) -> None:
        """Labels never equal their codes, and would quietly cover no row."""
        numbers = {as_number(value) is not None for value in column.values}
        if len(column.values) > 1 and numbers == {as_number(wanted) is None}:
            raise InputError(
                f"{self} cannot be met: column {column.name!r} holds "
                f"{listing(map(plain, column.values), 3)}. "
                "One of the two tables has labels where the other has codes."
            )

    def answers(self, column: Column) -> Mask:
        """The labels that would not have been missing cells where the condition was found."""
        labels = map(plain, column.values)
        if self.kind == "ordinal":
            return np.array([self.rank(label) is not None for label in labels], bool)
        return np.array([label in self.levels or not is_blank(label) for label in labels], bool)

    @cached_property
    def _ranks(self) -> dict[Any, int]:
        return {label: rank for rank, label in enumerate(self.levels)}

    def rank(self, label: Any) -> float | None:
        """A label's place among the levels, or between two. None for "Don't know" and the like."""
        if (rank := self._ranks.get(label, self._ranks.get(shared_name(label)))) is not None:
            return rank
        if (rank := find(label, list(self.levels))) is not None:
            return rank
        if is_no_answer(label) or is_blank(label):
            return None
        levels = list(map(str, self.levels))
        order = stated_order([*levels, str(label)]) or []
        # An answer scale may also run from high to low.
        for way in (order, order[::-1]) if scale_order(order) else (order,):
            if [own for own in way if own != str(label)] == levels:
                return way.index(str(label)) - 0.5
        raise InputError(
            f"{label!r} has no place in the order of column {self.column!r}, whose labels were "
            f"{listing(self.levels)}. Use the same labels, or name it with --missing."
        )
