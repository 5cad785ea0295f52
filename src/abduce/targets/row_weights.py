"""A user's own weight for each row, whose plain sum is maximised."""

from collections.abc import Iterable
from functools import cached_property

from abduce.options.groups import Options, QuestionOptions
from abduce.targets.outcome import Outcome
from abduce.targets.variables import Variable, complete_numbers
from abduce.targets.weights import Weights


class RowWeights(Outcome):
    @staticmethod
    def columns(options: QuestionOptions) -> list[tuple[str, str]]:
        return [(options.objective, "objective")] if options.objective else []

    @staticmethod
    def clashes(options: Options) -> Iterable[str]:
        question = options.question
        if question.positive or question.each_class or question.weights:
            yield "--objective is used as it stands: without --positive, --each-class or --weights."

    @cached_property
    def outcome(self) -> Variable:
        name = str(self.options.objective)
        return Variable(name, complete_numbers(self.table, name, "row weights"))

    @property
    def centred(self) -> bool:
        return False

    def check(self) -> None:
        """Equal weights are as good as any."""
        _ = self.weights

    def weights_among(self, cases: Weights) -> Weights:
        return Weights.of(self.sign * self.response * (cases.whole > 0))

    def excess(self, cases: Weights) -> float:
        return 1.0
