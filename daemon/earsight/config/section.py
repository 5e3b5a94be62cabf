"""The base of every table of settings."""

from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    """Refuses unknown keys, so that a mistyped one cannot be ignored in silence."""

    # The default engine compiles a pattern such as `\w{1,64}` into megabytes.
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, regex_engine="python-re"
    )
