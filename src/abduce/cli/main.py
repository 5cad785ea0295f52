"""The `abduce` command."""

import argparse
import logging
import os
import sys
from pathlib import Path
from typing import Any

import abduce
from abduce.cli.arguments import COMMANDS, parser
from abduce.errors import InputError, printable, require, unknown
from abduce.keywords import updated
from abduce.options.groups import DECLARED
from abduce.options.spelling import ON_COMMAND_LINE

BAD_INPUT, STOPPED = 2, 4
EXIT = {"optimal": 0, "infeasible": 3, "time_limit": STOPPED, "interrupted": STOPPED}


def _analyse(arguments: argparse.Namespace, options: dict[str, Any]) -> Any:
    from abduce.api.shown import check_outputs

    if arguments.report:
        require("matplotlib", "report")
    problem = abduce.read(arguments.input, **options)
    # A long run should not end in a file that cannot be written.
    check_outputs(problem, arguments.output, arguments.report)
    function = getattr(abduce, COMMANDS[arguments.command].function)
    return function(problem, progress=True)


def _run(argv: list[str] | None) -> int:
    arguments, rest = parser().parse_known_args(argv)
    if rest:
        word, flags = (
            rest[0].partition("=")[0],
            [*(option.flag for option in DECLARED.values()), "--json", "--output", "--report"],
        )
        if word in flags or not word.startswith("--"):
            raise InputError(f"abduce {arguments.command} does not take {word!r}.")
        raise unknown("option", word, flags)
    options = {name: value for name, value in vars(arguments).items() if name in DECLARED}
    updated(options)
    if arguments.command == "export":
        for path in abduce.export(arguments.input, arguments.output, **options):
            print(f"Wrote {path}", file=sys.stderr)
        return 0
    result: Any
    if arguments.command == "inspect":
        result = abduce.inspect(arguments.input, **options)
    elif arguments.command == "apply":
        result = abduce.apply(arguments.result, arguments.input, **options)
    else:
        result = _analyse(arguments, options)
    try:
        if getattr(arguments, "output", None):
            result.save(Path(arguments.output))
        if getattr(arguments, "report", None):
            result.report(Path(arguments.report))
    finally:
        # Even if a file fails, the result of a long run is not lost.
        if arguments.command != "apply" or sys.exc_info()[0] is None:
            print(result.to_json() if arguments.json else result, flush=True)
    return EXIT[getattr(result, "status", "optimal")]


def main(argv: list[str] | None = None) -> int:
    logging.basicConfig(format="%(message)s")
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace")
    spelling = ON_COMMAND_LINE.set(True)
    try:
        return _run(argv)
    except InputError as error:
        print(f"abduce: {printable(str(error))}", file=sys.stderr)
        return BAD_INPUT
    except MemoryError:
        print("abduce: There is not enough memory. Try fewer rows or columns.", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        print("abduce: Interrupted before there was a result.", file=sys.stderr)
        return STOPPED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    finally:
        ON_COMMAND_LINE.reset(spelling)
