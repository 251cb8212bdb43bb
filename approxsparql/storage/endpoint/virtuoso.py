"""Virtuoso's JSON has blank node labels such as nodeID://b1, which Oxigraph's parser refuses."""

from typing import IO

# Within a JSON string these quotation marks would be escaped, so no literal can hold this.
_INVALID = b'"type": "bnode", "value": "nodeID://'
_VALID = _INVALID.replace(b"://", b"___")


class WithValidLabels:
    """A stream of JSON results, of which others' pass unchanged."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream, self._ahead = stream, b""

    def read(self, size: int) -> bytes:
        # Looking ahead finds a label that the end of this piece would cut in two.
        wanted = max(0, size + len(_INVALID) - len(self._ahead))
        text = (self._ahead + self._stream.read(wanted)).replace(_INVALID, _VALID)
        self._ahead = text[size:]
        return text[:size]
