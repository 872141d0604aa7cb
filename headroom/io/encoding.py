"""Bytes as text, however the file was saved."""

import codecs
from collections.abc import Iterable, Iterator

import chardet

# With more candidates, a short file with one accented name would be taken for another alphabet.
ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252")
_PRINTABLE = bytes([*b"\t\n\r", *range(32, 127)])


def _encoding(data: bytes) -> str:
    if data and not data.translate(None, _PRINTABLE):  # chardet would say so too, but slowly.
        return "ascii"
    found = chardet.detect(
        data, include_encodings=ENCODINGS, max_bytes=len(data) or 1, compat_names=False
    )
    return found["encoding"] or "utf-8"  # It names none for data with many control characters.


def decode(data: bytes) -> str:
    return data.decode(_encoding(data), "replace")


def decode_pieces(pieces: Iterable[bytes]) -> Iterator[str]:
    """The text of a stream. Its first piece that is more than ASCII settles the encoding."""
    encoding = None
    for piece in pieces:
        if encoding is None or (encoding == "ascii" and not piece.isascii()):
            encoding = _encoding(piece)
            decoder = codecs.getincrementaldecoder(encoding)("replace")
        yield decoder.decode(piece)
    if encoding is not None:
        yield decoder.decode(b"", final=True)
