"""The base of every table of settings."""

from collections.abc import Iterator
from typing import Self, get_args, get_origin

from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    """Refuses unknown keys, so that a mistyped one cannot be ignored in silence."""

    # The default engine compiles a pattern such as `\w{1,64}` into megabytes.
    # Deferred, a table is built once, as a part of the whole.
    model_config = ConfigDict(
        extra="forbid", allow_inf_nan=False, regex_engine="python-re", defer_build=True
    )

    @classmethod
    def all_tables(cls, *path: str) -> Iterator[tuple[tuple[str, ...], type["Section"]]]:
        """This table and those under it, each with its path. `NAME` is a name of the user's."""
        yield path, cls
        for name, field in cls.model_fields.items():
            steps = (name, "NAME") if get_origin(field.annotation) is dict else (name,)
            for kind in (field.annotation, *get_args(field.annotation)):
                if isinstance(kind, type) and issubclass(kind, Section):
                    yield from kind.all_tables(*path, *steps)

    def adopt(self, other: Self) -> None:
        """Take another's values in place, so that every part that holds a table sees them."""
        for name, value in other:
            if isinstance(current := getattr(self, name), Section) and isinstance(value, Section):
                current.adopt(value)
            else:
                setattr(self, name, value)
