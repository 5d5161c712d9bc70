"""Templates with {placeholders}. They are split into words before any value goes in."""

import re
import shlex
from collections.abc import Collection, Mapping

from tuner.errors import suggest
from tuner.scenario.node import Node
from tuner.space.values import Value

# {{name}} stands for a literal {name}. ${NAME}, JSON and awk programs are left alone.
PLACEHOLDER = re.compile(r"\{\{([^\s{}\"']+)\}\}|(?<!\$)\{([^\s{}\"']+)\}")
_MEANT_AS_PLACEHOLDER = re.compile(r"(?<![${])\{([A-Za-z_][\w.-]*)\}")


def split_words(node: Node) -> list[str]:
    if node.is_list:
        return [item.text() for item in node.items()]
    return shell_words(node.text(), node)


def shell_words(text: str, at: Node) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError as error:
        raise at.error(f"cannot be split into words ({error})", "Close the quote.") from None


def placeholders(template: str) -> set[str]:
    return {match[2] for match in PLACEHOLDER.finditer(template) if match[2]}


def is_option(word: str) -> bool:
    """Whether the next word is its value, as in `--alpha {alpha}`."""
    return word.startswith("-") and "=" not in word and not placeholders(word)


def names_itself(value: Value) -> bool:
    """Whether it needs no flag, as -no-elim and mode=fast do not."""
    return value.number is None and (value.startswith(("-", "+")) or "=" in value)


def literal_lines(template: str) -> str:
    """The text between its placeholders, each piece on a line of its own."""
    return fill(template, dict.fromkeys(placeholders(template), "\n"))


def check_placeholders(template: str, known: Collection[str], node: Node) -> None:
    for name in _MEANT_AS_PLACEHOLDER.findall(template):
        if name not in known:
            remedy = f"{suggest(name, known)} For the text itself, write {{{{{name}}}}}."
            raise node.error(f"{{{name}}} is neither a placeholder nor a parameter", remedy)


def fill(template: str, values: Mapping[str, str]) -> str:
    """One pass, so that a value that looks like a placeholder stays as it is."""
    return PLACEHOLDER.sub(
        lambda match: f"{{{match[1]}}}" if match[1] else values.get(match[2], match[0]), template
    )
