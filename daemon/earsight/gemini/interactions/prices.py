"""Estimates what an interaction cost. The prices are second-hand, so unknown models cost most."""

from earsight.budget import SEARCH_USD, unreported
from earsight.events import Usage
from earsight.gemini.interactions.wire import Json
from earsight.interactions import Interaction, Phase, Purpose

# US dollars for a million tokens in, and out. The first row whose key is part of the id wins.
_TOKENS = {"flash-lite": (0.30, 2.50), "flash": (1.50, 7.50), "hydrogen": (1.50, 7.50)}
_DEAREST = (4.0, 20.0)
_PIECE = {"image": 0.034, "music": 0.08}
_LEAST = {"research": 1.0, "agent": 0.25}
"""The low end of Google's estimates, in case an agent reports only part of its work."""


def priced(body: Json, interaction: Interaction, purpose: Purpose, model: str) -> Usage:
    usage = body.get("usage") or {}

    def tokens(*kinds: str) -> int:
        return sum(int(usage.get(f"total_{kind}_tokens") or 0) for kind in kinds)

    tokens_in, tokens_out = tokens("input", "tool_use"), tokens("output", "thought")
    if purpose in _PIECE and interaction.media:
        return Usage(tokens_in, tokens_out, _PIECE[purpose] * len(interaction.media), purpose)
    if not (tokens_in or tokens_out) and interaction.phase is not Phase.FAILED:
        return unreported(purpose)
    price_in, price_out = next((row for key, row in _TOKENS.items() if key in model), _DEAREST)
    usd = (tokens_in * price_in + tokens_out * price_out) / 1e6 + SEARCH_USD * _searches(body)
    least = _LEAST.get(purpose, 0) if interaction.phase is Phase.DONE else 0
    return Usage(tokens_in, tokens_out, max(usd, least), purpose)


def _searches(body: Json) -> int:
    """Google's own count if it gives one, or else the distinct queries of each call."""
    counts = (body.get("usage") or {}).get("grounding_tool_count") or []
    counted = sum(int(c.get("count") or 0) for c in counts if c.get("type") == "google_search")
    calls = [step for step in body.get("steps") or [] if step.get("type") == "google_search_call"]
    queries = ((call.get("arguments") or {}).get("queries") or [] for call in calls)
    return counted or sum(len(set(filter(None, each))) or 1 for each in queries)
