"""What each way of failing means."""

import time
from contextlib import suppress
from email.utils import parsedate_to_datetime

from earsight.gemini.faults import KEY_FIX
from earsight.interactions import Failure, Reason
from earsight.live import NETWORK_FIX

DAY_S = 86_400
QUOTA_RESETS_S = 8 * 3600 + 60
"""Into the UTC day: just past midnight in California, or in summer an hour later."""


def refused(status: int, code: str, message: str, retry_after: str) -> Failure:
    said = f"Gemini said: {message[:500]!r}" if message else f"(HTTP {status})"
    wait_s = _seconds(retry_after)
    match status, code:
        case 429, "quota_exceeded":
            wait_s = wait_s or (QUOTA_RESETS_S - time.time()) % DAY_S
            fix = "Wait for it to reset, or raise it in Google AI Studio."
            return Failure(Reason.QUOTA, "Today's Gemini quota is used up.", fix, wait_s)
        case 429, _:
            return Failure(Reason.BUSY, "Gemini is busy.", "Wait a minute.", wait_s)
        case 402, _:
            fix = "Add credit in Google AI Studio."
            return Failure(Reason.ACCESS, "The Gemini credit is used up.", fix)
        case _ if status in (401, 403) or "api key" in message.lower():
            return Failure(Reason.ACCESS, "Gemini refused the API key.", f"{KEY_FIX} {said}")
        case 404, "model_not_found":
            fix = f"Check [tasks.models]. {said}"
            return Failure(Reason.REFUSED, "Gemini does not have the chosen model.", fix)
        case 404, _:
            return Failure(Reason.GONE, "Gemini has no record of it.", said)
        case _ if status >= 500 or status == 408 or code == "aborted":
            return Failure(Reason.IN_DOUBT, "Gemini had an error.", said, wait_s)
        case _:
            return Failure(Reason.REFUSED, "Gemini rejected the request.", said)


def offline(detail: str) -> Failure:
    return Failure(Reason.OFFLINE, "I can't reach Gemini.", f"{NETWORK_FIX} ({detail})")


def lost(detail: str) -> Failure:
    return Failure(Reason.IN_DOUBT, "Gemini's reply was lost.", f"{NETWORK_FIX} ({detail})")


def too_large(limit: int) -> Failure:
    return Failure(Reason.REFUSED, f"Gemini's reply is over the limit of {limit // 2**20} MiB.")


def no_key() -> Failure:
    return Failure(Reason.ACCESS, "This needs a Gemini API key.", KEY_FIX)


def on_vertex() -> Failure:
    return Failure(Reason.ACCESS, "This does not work through Vertex AI.", KEY_FIX)


def _seconds(retry_after: str) -> float:
    """The header is a number of seconds or a date."""
    with suppress(ValueError, OverflowError):
        if retry_after.isdecimal():
            return min(int(retry_after), DAY_S)
        return min(max(0, parsedate_to_datetime(retry_after).timestamp() - time.time()), DAY_S)
    return 0
