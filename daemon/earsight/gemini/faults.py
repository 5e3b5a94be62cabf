"""What a closed connection means. The reason decides, because each code has several meanings."""

from earsight.live import NETWORK_FIX, Cause, Fault

KEY_FIX = "Set GEMINI_API_KEY to a key from Google AI Studio, and restart earsight."

_SETTINGS_FIX = "Check the [gemini] settings."

# (parts of the reason, cause, what the wearer hears, what to do about it). The first to fit wins.
_REASONS = (
    (("api key",), Cause.FATAL, "Gemini refused the API key.", KEY_FIX),
    (
        ("used too many times", "new session expire time", "token has expired"),
        Cause.DROPPED,  # the next connection has a new token
        "Gemini refused the token.",
        "Make gemini.token_command print a new token each time.",
    ),
    (
        ("credits are depleted",),
        Cause.FATAL,
        "The Gemini credit is used up.",
        "Add credit in Google AI Studio.",
    ),
    (
        ("spending cap",),
        Cause.FATAL,
        "The Gemini project has reached its spending cap.",
        "Raise the cap in Google AI Studio.",
    ),
    (
        ("exceeded your current quota", "resource exhausted", "resource has been exhausted"),
        Cause.SPENT,
        "The Gemini quota is used up.",
        "Wait for the quota to reset, or raise it in Google AI Studio.",
    ),
    (
        ("location is not supported",),
        Cause.FATAL,
        "Gemini is not offered in this region.",
        "Check where the network, or its VPN, reaches the internet.",
    ),
    (
        ("denied access", "permission denied"),
        Cause.FATAL,
        "Google denies this project access to Gemini.",
        "Check the project in Google AI Studio, or its roles in Google Cloud.",
    ),
    (
        ("requested voice",),
        Cause.FATAL,
        "Gemini does not have the chosen voice.",
        "Change or remove the setting gemini.voice.",
    ),
    (
        # Vertex AI gives the model's long name first, so the verdict is cut off.
        ("not found for api version", "not supported for bidigeneratecontent", "publisher model"),
        Cause.FATAL,
        "Gemini does not have the chosen model.",
        "Change gemini.model.",
    ),
    (
        ("thinking level",),
        Cause.FATAL,
        "The Gemini model refused the thinking level.",
        "Change the setting gemini.thinking.",
    ),
    (
        ("not supported for this model", "response modalities", "invalid json"),
        Cause.FATAL,
        "Gemini refused a setting.",
        _SETTINGS_FIX,
    ),
    (
        ("invalid argument", "precondition check failed", "is not implemented"),
        Cause.REJECTED,
        "Gemini rejected the request.",
        _SETTINGS_FIX,
    ),
)


def closed(reason: str) -> Fault:
    quoted = f" Gemini said: {reason!r}" if reason else ""
    words = reason.lower().replace("_", " ")  # some are status codes, as in RESOURCE_EXHAUSTED
    for parts, cause, message, fix in _REASONS:
        if any(part in words for part in parts):
            return Fault(cause, message, fix + quoted)
    return Fault(Cause.DROPPED, "The connection to Gemini keeps dropping.", NETWORK_FIX + quoted)


def upgrade_refused(status: int) -> Fault:
    if status in (401, 403):
        return Fault(Cause.FATAL, "Gemini refused the API key.", KEY_FIX)
    if status == 429:
        return Fault(Cause.OFFLINE, "Gemini is turning connections away.", "Wait a minute.")
    return Fault.unreachable(f"HTTP {status}")
