"""The `abduce` command."""

import argparse
import atexit
import gc
import io
import logging
import os
import sys
from pathlib import Path
from typing import Any, TextIO

import abduce
from abduce.cli.arguments import COMMANDS, parser
from abduce.errors import InputError, printable, require, unknown
from abduce.files.writing import check_output
from abduce.keywords import updated
from abduce.options.groups import DECLARED
from abduce.options.spelling import ON_COMMAND_LINE

BAD_INPUT, STOPPED = 2, 4
EXIT = {"optimal": 0, "infeasible": 3, "time_limit": STOPPED, "interrupted": STOPPED}


def _write(stream: TextIO, text: str) -> OSError | None:
    """Write and flush. A stream that fails is silenced, lest it fail again on exit."""
    try:
        stream.write(text)
        stream.flush()
    except OSError as error:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), stream.fileno())
        return error
    return None


def _show(text: str) -> None:
    # A reader that has had enough, such as head, changes nothing about the result.
    if (error := _write(sys.stdout, text)) and not isinstance(error, BrokenPipeError):
        raise InputError(f"Cannot write to standard output: {error.strerror}.")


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
    if arguments.command == "compile":
        from abduce.api.compiling import compile_kernels

        compile_kernels()
        _write(sys.stderr, "All kernels are compiled for this machine.\n")
        return 0
    if arguments.command == "export":
        for path in abduce.export(arguments.input, arguments.output, **options):
            _write(sys.stderr, f"Wrote {path}\n")
        return 0
    result: Any
    if arguments.command == "inspect":
        result = abduce.inspect(arguments.input, **options)
    elif arguments.command == "apply":
        if arguments.output:
            check_output(Path(arguments.output), (arguments.result, arguments.input), ".csv")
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
            _show(f"{result.to_json() if arguments.json else result}\n")
    return EXIT[getattr(result, "status", "optimal")]


def _spare_the_collector() -> None:
    """For a process of the command's own. Nearly all of its objects live until it ends."""
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)


def main(argv: list[str] | None = None) -> int:
    if argv is None:
        _spare_the_collector()
    # A stream that the caller has closed is None.
    sys.stdout, sys.stderr = sys.stdout or io.StringIO(), sys.stderr or io.StringIO()
    logging.basicConfig(format="%(message)s")
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace")
    spelling = ON_COMMAND_LINE.set(True)
    try:
        try:
            return _run(argv)
        except SystemExit:
            _show("")  # the help
            raise
    except InputError as error:
        _write(sys.stderr, f"abduce: {printable(str(error))}\n")
        return BAD_INPUT
    except MemoryError:
        _write(sys.stderr, "abduce: There is not enough memory. Try fewer rows or columns.\n")
        return BAD_INPUT
    except KeyboardInterrupt:
        _write(sys.stderr, "abduce: Interrupted before there was a result.\n")
        return STOPPED
    finally:
        ON_COMMAND_LINE.reset(spelling)
        _write(sys.stderr, "")  # progress that nobody read
