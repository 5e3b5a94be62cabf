"""Prices a turn from the usage that Gemini reports, in which any field may be missing."""

from google.genai import types

from earsight.events import Usage
from earsight.gemini.models import Prices

_Modality = types.MediaModality


def priced(usage: types.UsageMetadata, prices: Prices) -> Usage:
    heard = _count(usage.prompt_tokens_details, _Modality.AUDIO)
    seen = _count(usage.prompt_tokens_details, _Modality.IMAGE, _Modality.VIDEO)
    spoken = _count(usage.response_tokens_details, _Modality.AUDIO)
    tokens_in = usage.prompt_token_count or _count(usage.prompt_tokens_details, *_Modality)
    tokens_in += usage.tool_use_prompt_token_count or 0
    tokens_out = usage.response_token_count or _count(usage.response_tokens_details, *_Modality)
    tokens_out += usage.thoughts_token_count or 0
    # The details can sum to less than the count. What they leave out is priced as text.
    micro_usd = (
        heard * prices.audio_in
        + seen * prices.image_in
        + max(0, tokens_in - heard - seen) * prices.text_in
        + spoken * prices.audio_out
        + max(0, tokens_out - spoken) * prices.text_out
    )
    return Usage(tokens_in, tokens_out, micro_usd / 1e6)


def _count(details: list[types.ModalityTokenCount] | None, *modalities: _Modality) -> int:
    return sum(entry.token_count or 0 for entry in details or () if entry.modality in modalities)
