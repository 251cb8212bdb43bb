"""A model as a folder of plain data: JSON, text, safetensors and the HNSW index."""

import json
import zlib
from collections.abc import Iterator
from dataclasses import asdict, fields, is_dataclass
from pathlib import Path
from typing import Any, get_origin, get_type_hints

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import save_file

from approxsparql.errors import ModelError
from approxsparql.model.cells import Cells
from approxsparql.model.migrations import upgraded
from approxsparql.model.model import Model
from approxsparql.model.ranker import Ranker
from approxsparql.model.report import TrainingReport
from approxsparql.model.vocabulary import Vocabulary

FORMAT = 5
_CARD, _ENTITIES, _ARRAYS, _INDEX = "model.json", "entities.txt", "arrays.safetensors", "index.hnsw"
_DTYPES = {"F32": "<f4", "F64": "<f8", "I32": "<i4", "I64": "<i8", "BOOL": "?"}


def save(model: Model, folder: Path) -> None:
    parts = ("facts", "vectors", "encoder", "cosine_line", "row_weights", "plausibility_classifier")
    arrays = {name: a for part in parts for name, a in _flattened(part, getattr(model, part))}
    arrays.update(_flattened("cells", model.ranker.cells))
    try:
        save_file(arrays, folder / _ARRAYS)
    except SafetensorError as error:
        raise OSError(str(error)) from error
    (folder / _ENTITIES).write_bytes("\n".join(model.vocabulary.entities).encode())
    model.ranker.save(folder / _INDEX)
    card = {
        "format": FORMAT,
        "report": asdict(model.report),
        "predicates": model.vocabulary.predicates,
        "plain": model.vocabulary.plain,
        "ignored": model.vocabulary.ignored,
        "checksums": {name: _checksum(folder / name) for name in (_ENTITIES, _INDEX, _ARRAYS)},
        "arrays_written": (folder / _ARRAYS).stat().st_mtime_ns,
    }
    (folder / _CARD).write_text(json.dumps(card, indent=1), "ascii")


def load(folder: Path) -> Model:
    try:
        card = json.loads((folder / _CARD).read_bytes())
        if card["format"] > FORMAT:
            raise ModelError("the model was trained by a newer version: upgrade, or train again")
        _verify(folder, card)
        entities = (folder / _ENTITIES).read_bytes().decode().split("\n")
        arrays = upgraded(_mapped(folder / _ARRAYS), card["format"])
        cells = _rebuilt("cells", Cells, arrays)
        given = {
            "report": TrainingReport(**card["report"]),
            "vocabulary": Vocabulary(
                entities, card["predicates"], card["plain"], card.get("ignored", [])
            ),
            "ranker": Ranker.load(folder / _INDEX, cells, arrays["vectors"]),
        }
        model: Model = _rebuilt("", Model, arrays | given)
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise ModelError(
            f"the model in {folder} is damaged ({error}). "
            "Run `approxsparql train` to replace it; plain queries work without it"
        ) from error
    return model


def _flattened(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """Arrays under dotted names, such as `facts.evidence.adjacency.targets`."""
    if is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _flattened(f"{name}.{key}", inner)
    else:
        yield name, np.asarray(value, order="C")


def _rebuilt(name: str, kind: Any, found: dict[str, Any]) -> Any:
    if name in found:
        return int(found[name]) if kind is int else found[name]
    prefix = f"{name}." if name else ""
    if get_origin(kind) is dict:
        return {key.removeprefix(prefix): a for key, a in found.items() if key.startswith(prefix)}
    hints = get_type_hints(kind)
    return kind(**{f.name: _rebuilt(prefix + f.name, hints[f.name], found) for f in fields(kind)})


def _mapped(path: Path) -> dict[str, Any]:
    """The safetensors library would copy the arrays; mapped, a query reads only what it needs."""
    content = np.asarray(np.memmap(path, mode="r"))
    start = 8 + int.from_bytes(content[:8].tobytes(), "little")
    return {
        name: content[start:][slice(*entry["data_offsets"])]
        .view(_DTYPES[entry["dtype"]])
        .reshape(entry["shape"])
        for name, entry in json.loads(content[8:start].tobytes()).items()
    }


def _verify(folder: Path, card: dict[str, Any]) -> None:
    """hnswlib would crash the process on a damaged index. The arrays are large and seldom read
    whole, so they are trusted as long as nothing has written to their file."""
    written = (folder / _ARRAYS).stat().st_mtime_ns
    is_touched = card.get("arrays_written", written) != written  # formats before 4 can't tell
    for name in (_ENTITIES, _INDEX, *[_ARRAYS] * is_touched):
        if card["checksums"][name] != _checksum(folder / name):
            raise ValueError(f"the checksum of {name} does not match")


def _checksum(path: Path) -> int:
    return zlib.crc32(np.memmap(path, mode="r").data)
