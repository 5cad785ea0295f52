"""What a page leads with: the finding, its table, and how it was reached."""

from collections.abc import Sequence
from dataclasses import dataclass

from abduce.inference.verdict import Verdict
from abduce.problem.solution import Solution
from abduce.report.blocks import Block, Text, number
from abduce.report.findings import Finding, expected_words, findings, p_words, table_blocks
from abduce.report.methods import methods
from abduce.report.solutions import proof


@dataclass(frozen=True)
class Front:
    lead: Sequence[Block]
    tables: Sequence[Block] = ()
    methods: str = ""


def _backing(finding: Finding, result: Solution | Verdict) -> str:
    subgroup, sentences = finding.subgroup, []
    if not isinstance(result, Solution) and result.p_value is not None:
        test = (
            "The test on those rows"
            if finding.held_out
            else "A permutation test of the whole search"
        )
        sentences.append(f"{test} gives {p_words(finding.p_value or result.p_value)}.")
    if not finding.held_out and subgroup.conditions and subgroup.expected:
        sentences.append(
            f"Its score is {number(subgroup.score, 3)} on these rows, and should be "
            f"{expected_words(subgroup.expected)} on new ones."
        )
    if subgroup.status != "optimal":
        sentences.append("The search was stopped early, so a better subgroup may exist.")
    return " ".join(sentences)


def front_of(result: Solution | Verdict) -> Front:
    found = findings(result)
    if not found:
        solution = result if isinstance(result, Solution) else result.solution
        return Front([Text(proof(solution), "finding")])
    first = found[0]
    lead = [
        Text(first.doubt, "caution"),
        Text(first.claim, "finding"),
        Text(_backing(first, result)),
    ]
    return Front([own for own in lead if own.text], list(table_blocks(found)), methods(result))
