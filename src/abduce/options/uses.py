"""Which options each public function takes."""

from abduce.options.groups import DECLARED


def named(*groups: str) -> tuple[str, ...]:
    """The names of these groups' options."""
    return tuple(name for g in groups for name, option in DECLARED.items() if option.group == g)


_DATA = named("question", "regularization", "scaling", "cells")
_PROBLEM = named("question", "subgroup", "regularization", "scaling", "cells")
_SOLVE = _PROBLEM + named("solver")
# What every rule of a set must meet, and how the set is searched for.
_RULES = (
    *("target", "positive", "direction", "weights", "strata", "unit"),
    *("max_conditions", "min_size", "constraints", "require", "forbid"),
    *("co_outcomes", "reverse", "ivanov", "ivanov_sum"),
    *named("scaling", "cells"),
    *("time_limit", "threads", "seed"),
)
# The options that each function uses. Those that also read a file take that group too.
USES = {
    "solve": _SOLVE,
    "path": named("path") + tuple(name for name in _SOLVE if name != "price"),
    "test": named("test") + _SOLVE,
    "rules": named("rules") + _RULES,
    "compare": (*named("learner", "comparison"), "budget", *_SOLVE),
    "induce": (*named("learner"), *_DATA, "time_limit", "threads", "seed", "scheduler"),
    "inspect": _PROBLEM,
    "sample_concepts": _DATA,
    "export": _SOLVE,
    # How one file is written, which a saved result cannot know.
    "apply": ("missing", "decimal", "date_order"),
    "View.solve": ("presolve", "time_limit", "threads", "seed"),
}
