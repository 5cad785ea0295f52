"""The command line's grammar, built from the declared options."""

import argparse
from dataclasses import dataclass
from typing import Any, NoReturn

from abduce import __version__
from abduce.errors import InputError
from abduce.options import DECLARED, READING

TITLES = {
    "path": "the path",
    "test": "the test",
    "baseline": "the classifier",
    "data": "the data",
    "question": "the question",
    "file": "the file",
    "solver": "the solver",
}
_PROBLEM = ("data", "question", "file", "solver")


@dataclass(frozen=True)
class Command:
    summary: str
    groups: tuple[str, ...]
    examples: tuple[str, ...]
    reports: bool = True


COMMANDS = {
    "solve": Command(
        "find the best subgroup, and prove it",
        _PROBLEM,
        (
            "survey.csv --target vote --positive Dole",
            "survey.csv --target vote --positive Dole --top 3 --min-size 5%",
            "survey.csv --target vote --positive Dole --constraint 'mean(age) <= 45'",
            "survey.toml --report finding.html",
        ),
    ),
    "inspect": Command(
        "show how each column was read and scaled", _PROBLEM, ("survey.csv",), False
    ),
    "path": Command(
        "the best score at each length, or at each floor on the co-outcomes",
        ("path", *_PROBLEM),
        ("survey.toml --over length", "survey.toml --over floor"),
    ),
    "test": Command(
        "test whether the subgroup is real",
        ("test", *_PROBLEM),
        (
            "survey.csv --target vote --positive Dole",
            "survey.csv --target vote --positive Dole --holdout 0.5 --bootstraps 20",
        ),
    ),
    "baseline": Command(
        "the Markov-chain classifier beside the exact subgroup",
        ("baseline", *_PROBLEM),
        ("survey.csv --target vote --positive Dole --tolerance 0.1 --attempts 5000",),
    ),
    "export": Command(
        "write the integer program (.mps, .lp) or the scaled context (.cxt)",
        _PROBLEM,
        ("survey.toml program.mps",),
        False,
    ),
    "apply": Command(
        "mark the rows of another table that a saved subgroup covers",
        (),
        ("result.json survey.csv --output marked.csv",),
        False,
    ),
}

_EXIT = "exit status: 0 proven, 2 bad input, 3 proven infeasible, 4 stopped early"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message[0].upper()}{message[1:]}. See {self.prog} --help.")


def flag(name: str) -> str:
    about = DECLARED[name]
    return "--" + (
        about["each"] or ("no-" * (name in ("presolve", "header")) + name.replace("_", "-"))
    )


def _add_option(group: Any, name: str) -> None:
    about = DECLARED[name]
    how = {"action": "store_const", "const": name not in ("presolve", "header")}
    if about["value"]:
        how = {"action": "append" if about["each"] else "store", "metavar": about["value"]}
    text = about["help"].replace("%", "%%") + " (repeatable)" * bool(about["each"])
    group.add_argument(flag(name), dest=name, default=argparse.SUPPRESS, help=text, **how)


def _examples(lines: list[str]) -> str:
    return "examples:\n" + "".join(f"  abduce {line}\n" for line in lines) + "\n" + _EXIT


def parser() -> argparse.ArgumentParser:
    style: dict[str, Any] = {
        "formatter_class": argparse.RawDescriptionHelpFormatter,
        "allow_abbrev": False,
    }
    top = _Parser(
        "abduce",
        description=(
            "Exact subgroup discovery: the conditions whose rows differ most from the rest."
        ),
        epilog=_examples([f"{name} {command.examples[0]}" for name, command in COMMANDS.items()]),
        **style,
    )
    top.add_argument("--version", action="version", version=f"abduce {__version__}")
    commands = top.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, command in COMMANDS.items():
        inputs = {"export": "INPUT OUT", "apply": "RESULT.json TABLE"}.get(name, "INPUT")
        own = commands.add_parser(
            name,
            help=command.summary,
            description=f"{command.summary[0].upper()}{command.summary[1:]}.",
            usage=f"abduce {name} {inputs} [options]",
            epilog=_examples([f"{name} {example}" for example in command.examples]),
            **style,
        )
        if name == "apply":
            own.add_argument("result", metavar="RESULT.json", help="saved with --output or --json")
            own.add_argument("--output", metavar="FILE.csv", help="write the table with its marks")
        own.add_argument(
            "input",
            metavar="TABLE" if name == "apply" else "INPUT",
            help="a table, a formal context"
            + " or a TOML instance file" * (name != "apply")
            + "; - is standard input",
        )
        if name == "export":
            own.add_argument("output", metavar="OUT", help="ends in .mps, .lp or .cxt")
        else:
            own.add_argument("--json", action="store_true", help="print the result as JSON")
        if command.reports:
            own.add_argument("--output", metavar="FILE.json", help="also save the result as JSON")
            own.add_argument("--report", metavar="FILE.html", help="also write a page with plots")
        for group in command.groups:
            section = own.add_argument_group(TITLES[group])
            for option in (option for option, about in DECLARED.items() if about["group"] == group):
                _add_option(section, option)
        for option in READING if name == "apply" else ():
            _add_option(own, option)
    return top
