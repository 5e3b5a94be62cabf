"""What a closed connection means. The reason decides, because each code has several meanings."""

from earsight.live import NETWORK_FIX, Cause, Fault

KEY_FIX = "Set GEMINI_API_KEY to a key from Google AI Studio, and restart earsight."

# (part of the reason, cause, what the wearer hears, what to do about it)
_REASONS = (
    ("api key", Cause.FATAL, "Gemini refused the API key.", KEY_FIX),
    (
        "exceeded your current quota",
        Cause.SPENT,
        "The Gemini quota is used up.",
        "Wait for the quota to reset, or raise it in Google AI Studio.",
    ),
    (
        "credits are depleted",
        Cause.FATAL,
        "The Gemini credit is used up.",
        "Add credit in Google AI Studio.",
    ),
    (
        "requested voice",
        Cause.FATAL,
        "Gemini does not have the chosen voice.",
        "Change or remove the setting gemini.voice.",
    ),
    *(
        (reason, Cause.FATAL, "Gemini does not have the chosen model.", "Change gemini.model.")
        for reason in ("not found for api version", "not supported for bidigeneratecontent")
    ),
    (
        "thinking level",
        Cause.FATAL,
        "The Gemini model refused the thinking level.",
        "Change the setting gemini.thinking.",
    ),
    *(
        (reason, Cause.FATAL, "Gemini refused a setting.", "Check the [gemini] settings.")
        for reason in ("not supported for this model", "response modalities", "invalid json")
    ),
    *(
        (reason, Cause.REJECTED, "Gemini rejected the request.", "Check the [gemini] settings.")
        for reason in ("invalid argument", "precondition check failed", "is not implemented")
    ),
)


def closed(reason: str) -> Fault:
    quoted = f" Gemini said: {reason!r}" if reason else ""
    for part, cause, message, fix in _REASONS:
        if part in reason.lower():
            return Fault(cause, message, fix + quoted)
    return Fault(Cause.DROPPED, "The connection to Gemini keeps dropping.", NETWORK_FIX + quoted)


def upgrade_refused(status: int) -> Fault:
    if status in (401, 403):
        return Fault(Cause.FATAL, "Gemini refused the API key.", KEY_FIX)
    if status == 429:
        return Fault(Cause.OFFLINE, "Gemini is turning connections away.", "Wait a minute.")
    return Fault.unreachable(f"HTTP {status}")
