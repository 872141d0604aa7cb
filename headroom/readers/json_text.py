"""JSON as tools and scripts save it: one document, or several in a row."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from headroom.io.errors import InputError
from headroom.readers.archive import Member
from headroom.readers.text import open_text

# JSON can spell half of a surrogate pair, which no UTF-8 text can hold.
_HALF_A_CHARACTER = re.compile(r"(?i)\\ud(?:[89ab]\w\w(\\ud[c-f]\w\w)|[89a-f]\w\w)")


def whole_characters(text: str) -> str:
    """JSON of the same length, with a replacement character for each half of one."""
    if "\\" not in text:
        return text
    return _HALF_A_CHARACTER.sub(lambda found: found[0] if found[1] else r"\ufffd", text)


def json_documents(
    text: str, file: str, position: int = 0, lines_left_out: Callable[[int], int] = lambda _: 0
) -> Iterator[Any]:
    """The JSON documents that follow each other in the text.

    If it is only some of the file, `lines_left_out` says how many are missing before a position.
    """
    text = whole_characters(text)
    decoder, content = json.JSONDecoder(), re.compile(r"[^\s\ufeff]")
    while start := content.search(text, position):
        try:
            document, position = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            location = f"{file} line {error.lineno + lines_left_out(error.pos)}"
            raise InputError(location, f"is not JSON ({error.msg})", "Export it again") from error
        except (RecursionError, ValueError) as error:
            deep = isinstance(error, RecursionError)
            problem = "is nested too deep" if deep else "has a number with thousands of digits"
            raise InputError(file, problem, "Export it again") from None
        yield document


def load_json(member: Member) -> Any:
    """One JSON document, or the list of them where several follow each other."""
    documents = list(json_documents(open_text(member, any_length=True).read(), member.name))
    return documents[0] if len(documents) == 1 else documents
