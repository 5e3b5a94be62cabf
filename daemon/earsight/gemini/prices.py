"""Prices the usage that Gemini reports, in which any field may be missing."""

from dataclasses import astuple, dataclass
from typing import TYPE_CHECKING

from earsight.config.tasks import Purpose
from earsight.events import Usage
from earsight.gemini.interactions import Interaction, InteractionStatus, Json
from earsight.gemini.models import Prices
from earsight.storage.costs import SEARCH_USD, unreported

if TYPE_CHECKING:
    from google.genai import types

# US dollars for a million tokens in, and out. The first row whose key is part of the id wins.
_TOKENS = {"flash-lite": (0.30, 2.50), "flash": (1.50, 7.50), "hydrogen": (1.50, 7.50)}
_HIGHEST = (4.0, 20.0)
_USD_PER_ITEM = {"image": 0.034, "music": 0.08}
_LEAST_USD = {"research": 1.0, "agent": 0.25}
"""The low end of Google's estimates, in case an agent reports only part of its work."""


@dataclass(frozen=True)
class Tokens:
    """In the order of `Prices`."""

    text_in: float = 0
    audio_in: float = 0
    image_in: float = 0
    text_out: float = 0
    audio_out: float = 0

    def __add__(self, other: "Tokens") -> "Tokens":
        return Tokens(*map(sum, zip(vars(self).values(), vars(other).values(), strict=True)))

    def usage(self, prices: Prices) -> Usage:
        micro_usd = sum(n * price for n, price in zip(astuple(self), astuple(prices), strict=True))
        tokens_in = self.text_in + self.audio_in + self.image_in
        return Usage(round(tokens_in), round(self.text_out + self.audio_out), micro_usd / 1e6)


def price_turn(usage: "types.UsageMetadata", prices: Prices) -> Usage:
    heard = _count(usage.prompt_tokens_details, "AUDIO")
    seen = _count(usage.prompt_tokens_details, "IMAGE", "VIDEO")
    tokens_out = usage.response_token_count or _count(usage.response_tokens_details)
    tokens_in = usage.prompt_token_count or _count(usage.prompt_tokens_details)
    tokens_in = tokens_in or max(0, (usage.total_token_count or 0) - tokens_out)
    details = usage.response_tokens_details
    spoken = _count(details, "AUDIO") if details else tokens_out
    # The details can sum to less than the count. What they leave out is priced as text.
    read = max(0, tokens_in - heard - seen) + (usage.tool_use_prompt_token_count or 0)
    written = max(0, tokens_out - spoken) + (usage.thoughts_token_count or 0)
    return Tokens(read, heard, seen, written, spoken).usage(prices)


def price_interaction(body: Json, interaction: Interaction, purpose: Purpose, model: str) -> Usage:
    usage = body.get("usage") or {}

    def tokens(*kinds: str) -> int:
        return sum(int(usage.get(f"total_{kind}_tokens") or 0) for kind in kinds)

    tokens_in, tokens_out = tokens("input", "tool_use"), tokens("output", "thought")
    if purpose in _USD_PER_ITEM and interaction.media:
        return Usage(
            tokens_in, tokens_out, _USD_PER_ITEM[purpose] * len(interaction.media), purpose
        )
    if not (tokens_in or tokens_out) and interaction.phase is not InteractionStatus.FAILED:
        return unreported(purpose)
    price_in, price_out = next((row for key, row in _TOKENS.items() if key in model), _HIGHEST)
    usd = (tokens_in * price_in + tokens_out * price_out) / 1e6 + SEARCH_USD * _searches(body)
    least = _LEAST_USD.get(purpose, 0) if interaction.phase is InteractionStatus.DONE else 0
    return Usage(tokens_in, tokens_out, max(usd, least), purpose)


def _count(details: "list[types.ModalityTokenCount] | None", *only: str) -> int:
    return sum(each.token_count or 0 for each in details or () if not only or each.modality in only)


def _searches(body: Json) -> int:
    """Google's own count if it gives one, or else the distinct queries of each call."""
    counts = (body.get("usage") or {}).get("grounding_tool_count") or []
    counted = sum(int(c.get("count") or 0) for c in counts if c.get("type") == "google_search")
    calls = [step for step in body.get("steps") or [] if step.get("type") == "google_search_call"]
    queries = ((call.get("arguments") or {}).get("queries") or [] for call in calls)
    return counted or sum(len(set(filter(None, each))) or 1 for each in queries)
