"""Prices a turn from the usage that Gemini reports, in which any field may be missing."""

from dataclasses import astuple, dataclass

from google.genai import types

from earsight.events import Usage
from earsight.gemini.models import Prices

_Modality = types.MediaModality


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


def priced(usage: types.UsageMetadata, prices: Prices) -> Usage:
    heard = _count(usage.prompt_tokens_details, _Modality.AUDIO)
    seen = _count(usage.prompt_tokens_details, _Modality.IMAGE, _Modality.VIDEO)
    tokens_out = usage.response_token_count or _count(usage.response_tokens_details, *_Modality)
    tokens_in = usage.prompt_token_count or _count(usage.prompt_tokens_details, *_Modality)
    tokens_in = tokens_in or max(0, (usage.total_token_count or 0) - tokens_out)
    details = usage.response_tokens_details
    spoken = _count(details, _Modality.AUDIO) if details else tokens_out
    # The details can sum to less than the count. What they leave out is priced as text.
    read = max(0, tokens_in - heard - seen) + (usage.tool_use_prompt_token_count or 0)
    written = max(0, tokens_out - spoken) + (usage.thoughts_token_count or 0)
    return Tokens(read, heard, seen, written, spoken).usage(prices)


def _count(details: list[types.ModalityTokenCount] | None, *modalities: _Modality) -> int:
    return sum(entry.token_count or 0 for entry in details or () if entry.modality in modalities)
