"""A new target and a new quality, added from outside."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
from places import ROOT

import abduce
from abduce.targets import catalogue, qualities
from abduce.targets.figures import Figures, Means, claim_about
from abduce.targets.target import Target
from abduce.targets.variables import Variable


class Spread(Target):
    """Where does the outcome lie furthest from its median?"""

    @staticmethod
    def columns(options):
        return []

    @classmethod
    def asked(cls, options):
        return options.target == "wobble"

    @property
    def response(self):
        return np.abs(self.inner.response - np.median(self.inner.response))

    def figures(self, rows):
        means = Means(Variable("distance", self.response), self.design)
        inside, outside = means.level("inside", rows), means.level("outside", ~rows)
        gap = means.difference("difference", rows, ~rows)
        return Figures("distance", claim_about("the distance is "), inside, outside, (gap,))

    def test(self, rows):
        return "spread", self.design.contrast(self.response, [(1, rows), (-1, ~rows)], self.sign)


def test_a_toy_target_works_everywhere(monkeypatch, tmp_path):
    monkeypatch.setattr(catalogue, "TARGETS", [*catalogue.TARGETS, Spread])
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.integers(0, 6, (600, 3))).add_prefix("x")
    frame["wobble"] = random.normal(size=600) * np.where(frame.x1 > 3, 5, 1)
    problem = abduce.Problem.from_table(frame, target="wobble", min_size=20)
    result = abduce.solve(problem, top=2)
    assert result.best.description == "x1 > 3"
    assert result.best.expected.low > 0
    tested = abduce.test(problem)
    assert (tested.test.subgroups[0].quantity, tested.p_value < 0.001) == ("spread", True)
    tested.report(tmp_path / "page.html")
    assert "the distance is" in (tmp_path / "page.html").read_text()
    assert abduce.apply(result, frame).subgroups[0].score == result.score


def test_a_toy_quality(monkeypatch):
    monkeypatch.setitem(qualities.QUALITIES, "steep", lambda *_: qualities.Power(1, 0.1))
    frame = pd.DataFrame({"x": [1, 2, 3, 4], "y": [0, 0, 5, 7]})
    problem = abduce.Problem.from_table(frame, target="y", max_conditions=1)
    assert abduce.solve(problem).best.description == "x > 2"
    steep = replace(problem, options=problem.options.changed(quality="steep"))
    assert abduce.solve(steep).best.description == "x > 3"


def test_nothing_outside_its_file_asks_which_target_it_is():
    source = ROOT / "src" / "abduce"
    asking = re.compile(
        r"\b(?:options|question)\.(?:treatment|event|slope|adjust|prediction|ranks)\b"
    )
    named = re.compile(rf"\b(?:{'|'.join(kind.__name__ for kind in catalogue.TARGETS)})\(")
    outside = [p for p in source.rglob("*.py") if p.parent.name not in ("targets", "options")]
    assert len(outside) > 50
    assert [
        p.name for p in outside if asking.search(p.read_text()) or named.search(p.read_text())
    ] == []
