"""Immutable dataclasses that are quick to define and to make.

`dataclass(frozen=True)` compiles six methods for each class, which adds up to a fifth of the time
to a first answer, and makes each instance three times as dear. A record compiles only `__init__`,
and it is mypy that keeps its fields from being assigned to.
"""

from dataclasses import dataclass, field, fields
from operator import attrgetter
from typing import Any, TypeVar, dataclass_transform

_Class = TypeVar("_Class", bound=type)


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def record(cls: _Class) -> _Class:
    """In place of `@dataclass(frozen=True)`."""
    cls.__doc__ = cls.__doc__ or cls.__name__  # or else one is made from the signature, slowly
    made: Any = dataclass(cls, eq=False, repr=False)
    compared = attrgetter("__class__", *(each.name for each in fields(made) if each.compare))

    def equals(self: Any, other: Any) -> Any:
        return compared(self) == compared(other) if type(other) is type(self) else NotImplemented

    methods = {"__eq__": equals, "__hash__": lambda self: hash(compared(self)), "__repr__": _shown}
    for name in methods.keys() - vars(cls).keys():
        setattr(cls, name, methods[name])
    return cls


def _shown(self: Any) -> str:
    listed = (f"{each.name}={getattr(self, each.name)!r}" for each in fields(self) if each.repr)
    return f"{type(self).__qualname__}({', '.join(listed)})"
