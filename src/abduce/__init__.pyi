from .api.analyses import BaselineResult, PathResult, TestResult, compare, induce, path, test
from .api.audits import audit
from .api.data import apply, inspect, sample_concepts
from .api.estimators import MarkovClassifier, SubgroupClassifier, SubgroupRegressor
from .api.models import export, to_pulp, to_pyomo
from .api.rule_classifier import RuleSetClassifier
from .api.rule_sets import RulesResult, rules
from .api.solving import Result, read, solve
from .discovery.prepare import dual_floors
from .discovery.rasch import fit_rasch
from .errors import InputError
from .problem.expressions import (
    count,
    excludes,
    forbids,
    has,
    includes,
    length,
    mean,
    precision,
    recall,
    requires,
    score,
    size,
    total,
    uses,
)
from .problem.problem import Problem
from .problem.solution import Subgroup

__version__: str
__all__ = [
    "BaselineResult",
    "InputError",
    "MarkovClassifier",
    "PathResult",
    "Problem",
    "Result",
    "RuleSetClassifier",
    "RulesResult",
    "Subgroup",
    "SubgroupClassifier",
    "SubgroupRegressor",
    "TestResult",
    "apply",
    "audit",
    "compare",
    "count",
    "dual_floors",
    "excludes",
    "export",
    "fit_rasch",
    "forbids",
    "has",
    "includes",
    "induce",
    "inspect",
    "length",
    "mean",
    "path",
    "precision",
    "read",
    "recall",
    "requires",
    "rules",
    "sample_concepts",
    "score",
    "size",
    "solve",
    "test",
    "to_pulp",
    "to_pyomo",
    "total",
    "uses",
]
