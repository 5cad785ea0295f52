"""Messages name options as the command line does. For Python callers they become keywords."""

import re
from contextvars import ContextVar

from abduce.options.groups import DECLARED

ON_COMMAND_LINE = ContextVar("on_command_line", default=False)

_BY_FLAG = {option.flag: option for option in DECLARED.values()}
# What stands in quotes is the user's own text, and stays as it is.
_QUOTED = r"""(?<!\w)'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_VALUE = r"(?:[^\s=]+=)?-?\w[\w-]*(?:\.\d+)?%?"
_MENTION = re.compile(rf"{_QUOTED}|(?<![\w-])(?P<flag>--[a-z][a-z-]*)(?: (?P<value>{_VALUE}))?")


def _keyword(mention: re.Match[str]) -> str:
    option, value = _BY_FLAG.get(mention["flag"]), mention["value"]
    if option is None:
        return mention[0]
    rest = f" {value}" if value else ""
    if not option.placeholder:
        return f"{option.name}={not option.default}{rest}"
    if value and re.fullmatch(r"-?\d+(\.\d+)?", value):
        return f"{option.name}={value}"
    if value and (value in option.kind.words or re.search(r"[\d=]", value)):
        return f'{option.name}="{value}"'
    return f"`{option.name}`{rest}"


def spelled(message: str) -> str:
    """`--decimal comma` stays on the command line, and is `decimal="comma"` in Python."""
    return message if ON_COMMAND_LINE.get() else _MENTION.sub(_keyword, message)
