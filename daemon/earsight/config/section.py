"""The base of every table of settings."""

from typing import Self

from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    """Refuses unknown keys, so that a mistyped one cannot be ignored in silence."""

    # The default engine compiles a pattern such as `\w{1,64}` into megabytes.
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, regex_engine="python-re")

    def adopt(self, other: Self) -> None:
        """Take another's values in place, so that every part that holds a table sees them."""
        for name, value in other:
            if isinstance(held := getattr(self, name), Section) and isinstance(value, Section):
                held.adopt(value)
            else:
                setattr(self, name, value)
