"""Text for people. What comes from a graph, a query or a file name must not steer a terminal."""

import re

# Control characters but tab and newline, the marks that reorder or break a line, and the
# surrogates that stand for undecodable bytes in a file name.
_UNPRINTABLE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)


def printable(text: str) -> str:
    """The text with SPARQL's escapes in place of the characters that a terminal would obey."""
    return _UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04X}", text)


def printable_line(text: str) -> str:
    if text.isprintable():
        return text
    return printable(text.replace("\n", "\\n").replace("\r", "\\r").replace("\t", "\\t"))


def shortened(text: str, longest: int) -> str:
    return text[: longest - 3] + "..." if len(text) > longest else text


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
