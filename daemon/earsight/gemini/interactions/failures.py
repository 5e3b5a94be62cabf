"""What each way of failing means."""

from contextlib import suppress
from email.utils import parsedate_to_datetime

from earsight import clock
from earsight.gemini.faults import KEY_FIX, NO_QUOTA, NO_QUOTA_FIX, has_zero_limit, quoted
from earsight.interactions import Failure, Reason

DAY_S = 86_400
QUOTA_RESETS_S = 8 * 3600 + 60
"""Into the UTC day: just past midnight in California, or in summer an hour later."""


def refused(status: int, code: str, said: str, retry_after: str) -> Failure:
    reason, message, fix = _meaning(status, code, said)
    wait_s = _seconds(retry_after)
    if (status, code) == (429, "quota_exceeded"):
        wait_s = wait_s or (QUOTA_RESETS_S - clock.read().wall) % DAY_S
    fix += quoted(said) or f" (HTTP {status})"
    return Failure(reason, message, fix.strip(), wait_s, said=said)


def _meaning(status: int, code: str, said: str) -> tuple[Reason, str, str]:
    """The reason, what the wearer hears, and what to do about it."""
    wait = "Wait for it to reset, or raise it in Google AI Studio."
    match status, code:
        case 429, _ if has_zero_limit(said):
            return Reason.ACCESS, NO_QUOTA, NO_QUOTA_FIX
        case 429, "quota_exceeded":
            return Reason.QUOTA, "Today's Gemini quota is used up.", wait
        case 429, _ if "exceeded your current quota" in said.lower():
            return Reason.QUOTA, "The Gemini quota is used up.", wait
        case 429, _:
            return Reason.BUSY, "Gemini is busy.", "Wait a minute."
        case 402, _:
            return Reason.ACCESS, "The Gemini credit is used up.", "Add credit in Google AI Studio."
        case _ if status in (401, 403) or "api key" in said.lower():
            return Reason.ACCESS, "Gemini refused the API key.", KEY_FIX
        case 404, "model_not_found":
            return Reason.REFUSED, "Gemini does not have the chosen model.", "Check [tasks.models]."
        case 404, _:
            return Reason.GONE, "Gemini has no record of it.", ""
        case _ if status >= 500 or status == 408 or code == "aborted":
            return Reason.IN_DOUBT, "Gemini had an error.", ""
        case _:
            return Reason.REFUSED, "Gemini rejected the request.", ""


def offline(fix: str) -> Failure:
    return Failure(Reason.OFFLINE, "I can't reach Gemini.", fix)


def lost(fix: str) -> Failure:
    return Failure(Reason.IN_DOUBT, "Gemini's reply was lost.", fix)


def unreadable() -> Failure:
    return Failure(Reason.IN_DOUBT, "I could not read Gemini's reply.", "See the log.")


def internal(*, sent: bool) -> Failure:
    reason = Reason.IN_DOUBT if sent else Reason.REFUSED
    return Failure(reason, "I hit an internal error.", "See the log.")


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
        return min(
            max(0, parsedate_to_datetime(retry_after).timestamp() - clock.read().wall), DAY_S
        )
    return 0
