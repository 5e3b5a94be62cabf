"""What requests and answers are made of. No model is built until it is first used."""

from collections.abc import Sequence
from typing import Annotated, Generic, Self, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, WithJsonSchema

from earsight.control.errors import ApiError
from earsight.ports import Sight, View


def _from_base64(text: bytes) -> bytes:
    """Line breaks, as the `base64` command writes them, are allowed."""
    import pybase64  # unlike the standard decoder, it lets go of the GIL

    return pybase64.b64decode(text, ignorechars=b" \t\r\n")


Base64 = Annotated[
    bytes, AfterValidator(_from_base64), WithJsonSchema({"type": "string", "format": "byte"})
]


class Body(BaseModel):
    """A JSON body or a query. A field that it does not have is refused."""

    model_config = ConfigDict(
        extra="forbid", str_strip_whitespace=True, allow_inf_nan=False, defer_build=True
    )


class Reply(BaseModel):
    """An answer, or an item in one."""

    model_config = ConfigDict(from_attributes=True, defer_build=True)

    @classmethod
    def of(cls, record: object) -> Self:
        """From a mapping, or from any object that has these attributes."""
        return cls.model_validate(record)

    @classmethod
    def each(cls, records: Sequence[object]) -> list[Self]:
        return [cls.of(record) for record in records]


T = TypeVar("T")


class Listing(Reply, Generic[T]):
    items: list[T]
    next: int | None = Field(
        default=None,
        exclude_if=lambda offset: offset is None,
        description="The offset of the next page. The last page has none.",
    )


class Page(Body):
    """The query of a listing. Subclass it to add filters."""

    limit: int = Field(default=200, ge=1, le=1000)
    offset: int = Field(default=0, ge=0, le=10**9)

    @property
    def reach(self) -> int:
        """How many items `cut` needs: one past this page shows whether there is another."""
        return self.offset + self.limit + 1

    def cut(self, items: Sequence[T]) -> Listing[T]:
        """This page, out of the first `reach` items or more."""
        return self.wrap(items[self.offset :])

    def wrap(self, items: Sequence[T]) -> Listing[T]:
        """This page, out of items that start at its offset, as from SQL's `LIMIT limit + 1`."""
        following = self.offset + self.limit if len(items) > self.limit else None
        return Listing(items=list(items[: self.limit]), next=following)


async def fitted(image: bytes | None, sight: Sight) -> View | None:
    try:
        return None if image is None else await sight.fit(image)
    except ValueError as error:
        raise ApiError(400, "invalid_request", f"image: {error}") from None
