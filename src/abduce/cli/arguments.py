"""The command line's grammar, built from the declared options."""

import argparse
from dataclasses import dataclass
from typing import Any, NoReturn

from abduce import __version__
from abduce.errors import InputError
from abduce.options.groups import DECLARED, GROUPS, Option
from abduce.options.uses import USES, named


@dataclass(frozen=True)
class Command:
    summary: str
    function: str  # of the API
    examples: tuple[str, ...]
    reports: bool = True


COMMANDS = {
    "solve": Command(
        "find the best subgroup, and prove it",
        "solve",
        (
            "survey.csv --target vote --positive Dole",
            "survey.csv --target vote --positive Dole --top 3 --min-size 5%",
            "survey.csv --target vote --positive Dole --constraint 'mean(age) <= 45'",
            "survey.toml --report finding.html",
        ),
    ),
    "inspect": Command(
        "show how each column was read and scaled", "inspect", ("survey.csv",), False
    ),
    "path": Command(
        "the best score at each length, or at each floor on the co-outcomes",
        "path",
        ("survey.toml --over length", "survey.toml --over floor"),
    ),
    "test": Command(
        "test whether the subgroup is real",
        "test",
        (
            "survey.csv --target vote --positive Dole",
            "survey.csv --target vote --positive Dole --holdout 0.5 --bootstraps 20",
        ),
    ),
    "rules": Command(
        "find the set of rules with the fewest errors, and prove it",
        "rules",
        ("survey.csv --target vote --positive Dole", "survey.toml --budget 2 --balanced"),
    ),
    "baseline": Command(
        "the Markov-chain classifier beside the exact subgroup",
        "compare",
        ("survey.csv --target vote --positive Dole --tolerance 0.1 --attempts 5000",),
    ),
    "export": Command(
        "write the integer program (.mps, .lp) or the scaled context (.cxt)",
        "export",
        ("survey.toml program.mps",),
        False,
    ),
    "apply": Command(
        "mark the rows of another table that a saved subgroup covers",
        "apply",
        ("result.json survey.csv --output marked.csv",),
        False,
    ),
}

_EXIT = "exit status: 0 proven, 2 bad input, 3 proven infeasible, 4 stopped early"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message[0].upper()}{message[1:]}. See {self.prog} --help.")


class _Once(argparse.Action):
    """argparse would keep the last of several values, and drop the others in silence."""

    def __call__(self, _: Any, namespace: Any, value: Any, flag: str | None = None) -> None:
        if getattr(namespace, self.dest, None) is not None:
            raise InputError(f"{flag} is given twice, but takes one value.")
        setattr(namespace, self.dest, value)


def _add_option(group: Any, option: Option) -> None:
    how = {"action": "store_const", "const": not option.default}
    if option.placeholder:
        how = {"action": "append" if option.repeatable else _Once, "metavar": option.placeholder}
    text = option.help.replace("%", "%%") + " (repeatable)" * option.repeatable
    group.add_argument(option.flag, dest=option.name, default=argparse.SUPPRESS, help=text, **how)


def _add_options(own: argparse.ArgumentParser, command: Command) -> None:
    sections: dict[str, Any] = {}
    for name in (*USES[command.function], *named("file")):
        option = DECLARED[name]
        if option.group not in sections:
            sections[option.group] = own.add_argument_group(GROUPS[option.group].__doc__)
        _add_option(sections[option.group], option)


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
            own.add_argument(
                "--output", action=_Once, metavar="FILE.csv", help="write the table with its marks"
            )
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
            own.add_argument(
                "--output", action=_Once, metavar="FILE.json", help="also save the result as JSON"
            )
            own.add_argument(
                "--report", action=_Once, metavar="FILE.html", help="also write a page with plots"
            )
        _add_options(own, command)
    summary = "compile everything now, for an image or a cluster"
    commands.add_parser("compile", help=summary, description=f"{summary.capitalize()}.", **style)
    return top
