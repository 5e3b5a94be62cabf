"""Whether a request may name Google Search.

The free tier refuses any request that does, in the words of a spent quota. Only the same request
succeeding without Search tells the two apart.
"""

import re
from collections.abc import Awaitable, Callable
from typing import TypeVar

from earsight.clock import now
from earsight.config.settings import Settings
from earsight.gemini.interactions import InteractionError
from earsight.gemini.live import LiveError
from earsight.i18n import msg
from earsight.problems import Problems
from earsight.types import Announcement

T = TypeVar("T")

RETRY_AFTER_S = 86_400
CANNOT_SEARCH = "You cannot search the web. Say so when an answer would need it."
"""For the model's instruction."""

_NOTICE = msg("This Gemini key has no Google Search, so I answer without it.")
_FIX = (
    "Search needs billing: turn that on in Google AI Studio and restart earsight, or set "
    "gemini.search = false. It is tried again once a day."
)


class SearchAccess:
    """Kept for each model, since the free tier has Search for some and not for others."""

    def __init__(
        self,
        settings: Settings,
        problems: Problems | None = None,
        announce: Callable[[Announcement], None] | None = None,
    ) -> None:
        self._settings = settings
        self._problems = problems
        self._announce = announce
        self._refused_at: dict[str, float] = {}

    async def attempt(self, model: str, send: Callable[[bool], Awaitable[T]]) -> T:
        """Call `send(search)`, and once more without Search if that may be why it was refused."""
        if not self._settings.gemini.search:
            self._forget(*self._refused_at)
            return await send(False)
        if model in self._refused_at and now() < self._refused_at[model] + RETRY_AFTER_S:
            return await send(False)
        try:
            result = await send(True)
        except (LiveError, InteractionError) as refusal:
            if not _may_be_about_search(said := refusal.said):
                raise
        else:
            self._forget(model)
            return result
        result = await send(False)
        self._remember(model, said)
        return result

    def _remember(self, model: str, said: str) -> None:
        if self._announce and not self._refused_at:
            self._announce(Announcement(_NOTICE))
        self._refused_at[model] = now()
        if self._problems:
            self._problems.report("search", _NOTICE, f"{_FIX} Gemini said: {said!r}")

    def _forget(self, *models: str) -> None:
        for model in models:
            self._refused_at.pop(model, None)
        if self._problems and not self._refused_at:
            self._problems.clear("search")


def _may_be_about_search(said: str) -> bool:
    """Any other quota is named by its metric, unless a close frame's limit has cut that off."""
    words = said.lower()
    if metrics := re.findall(r"metric: (\S+)", words):
        return any("search" in metric or "grounding" in metric for metric in metrics)
    return "exceeded your current quota" in words
