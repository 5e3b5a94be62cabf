"""What a failed connection means. The reason decides, because each code has several meanings."""

import logging
import re
import ssl

from earsight.config.proxy import Proxy
from earsight.gemini.endpoint import on_vertex
from earsight.gemini.live import NETWORK_FIX, Cause, LiveError
from earsight.i18n import msg
from earsight.problems import log_without_message

log = logging.getLogger(__name__)

KEY_FIX = "Set GEMINI_API_KEY to a key from Google AI Studio, and restart earsight."
VERTEX_FIX = (
    "Check that GOOGLE_CLOUD_PROJECT has the Vertex AI API enabled, and that the account has the "
    "role Vertex AI User. To sign in again, run: gcloud auth application-default login"
)
NO_QUOTA = msg("This Gemini key has no quota for that model.")
NO_QUOTA_FIX = "Turn on billing in Google AI Studio, or choose a model that the free tier has."

_SETTINGS_FIX = "Check the [gemini] settings."
_PROJECT_FIX = "Check the project in Google AI Studio."

# (parts of the reason, cause, what the wearer hears, what to do about it). The first to fit wins.
_REASONS = (
    (("api key", "authentication cred"), Cause.FATAL, msg("Gemini refused the API key."), KEY_FIX),
    (
        ("used too many times", "new session expire time", "token has expired"),
        Cause.DROPPED,  # the next connection has a new token
        msg("Gemini refused the token."),
        "Make gemini.token_command print a new token each time.",
    ),
    (
        ("credits are depleted",),
        Cause.FATAL,
        msg("The Gemini credit is used up."),
        "Add credit in Google AI Studio.",
    ),
    (
        ("spending cap",),
        Cause.FATAL,
        msg("The Gemini project has reached its spending cap."),
        "Raise the cap in Google AI Studio.",
    ),
    (
        ("exceeded your current quota", "resource exhausted", "resource has been exhausted"),
        Cause.SPENT,
        msg("The Gemini quota is used up."),
        "Wait for the quota to reset, or raise it in Google AI Studio. "
        "A free key has none for some models.",
    ),
    (
        ("location is not supported",),
        Cause.FATAL,
        msg("Gemini is not offered in this region."),
        "Check where the network, or its VPN, reaches the internet.",
    ),
    (
        ("denied access", "permission denied"),
        Cause.FATAL,
        msg("Google denies this project access to Gemini."),
        _PROJECT_FIX,
    ),
    (
        ("requested voice",),
        Cause.FATAL,
        msg("Gemini does not have the chosen voice."),
        "Change or remove the setting gemini.voice.",
    ),
    (
        # Vertex AI gives the model's long name first, so the verdict is cut off.
        ("not found for api version", "not supported for bidigeneratecontent", "publisher model"),
        Cause.FATAL,
        msg("Gemini does not have the chosen model."),
        "Change gemini.model.",
    ),
    (
        ("thinking level",),
        Cause.FATAL,
        msg("The Gemini model refused the thinking level."),
        "Change the setting gemini.thinking.",
    ),
    (
        ("not supported for this model", "response modalities", "invalid json"),
        Cause.FATAL,
        msg("Gemini refused a setting."),
        _SETTINGS_FIX,
    ),
    (
        ("invalid argument", "precondition check failed", "is not implemented"),
        Cause.REJECTED,
        msg("Gemini rejected the request."),
        _SETTINGS_FIX,
    ),
)


def closed(reason: str) -> LiveError:
    words = reason.lower().replace("_", " ")  # some are status codes, as in RESOURCE_EXHAUSTED
    if has_zero_limit(reason):
        return _refusal(Cause.SPENT, NO_QUOTA, NO_QUOTA_FIX, reason)
    for parts, cause, message, fix in _REASONS:
        if any(part in words for part in parts):
            return _refusal(cause, message, fix, reason)
    return _refusal(
        Cause.DROPPED, msg("The connection to Gemini keeps dropping."), NETWORK_FIX, reason
    )


def upgrade_refused(status: int, said: str) -> LiveError:
    if (stated := closed(said)).cause.lasting:
        return stated
    if status in (401, 403):
        return _refusal(Cause.FATAL, msg("Gemini refused the API key."), KEY_FIX, said)
    if status == 429:
        message = msg("Gemini is turning connections away.")
        return _refusal(Cause.OFFLINE, message, "Wait a minute.", said)
    return LiveError.unreachable(f"The server answered with HTTP {status}.{quoted(said)}")


def has_zero_limit(said: str) -> bool:
    """Google still gives a time to retry in, though waiting cannot help."""
    return bool(re.search(r"\blimit: 0\b", said))


def quoted(said: str) -> str:
    return f" Gemini said: {said[:1000]!r}" if said else ""


def network_fix(error: BaseException, proxy: Proxy | None) -> str:
    """Never the error's own message, which may quote a header or a proxy's password."""
    if isinstance(error, ssl.SSLCertVerificationError):
        return (
            f"Its TLS certificate is not trusted ({error.verify_message}). Check the clock, "
            "whether the network wants a sign-in, and SSL_CERT_FILE."
        )
    status = getattr(getattr(error, "response", error), "status_code", getattr(error, "status", 0))
    detail = f"HTTP {status}" if status else getattr(error, "strerror", "") or type(error).__name__
    if proxy:
        return f"Check the proxy in {proxy.variable}, its login, and the network. ({detail})"
    return f"{NETWORK_FIX} ({detail})"


def log_unexpected(error: BaseException) -> None:
    log_without_message(log, "a request to Gemini", error)


def _refusal(cause: Cause, message: str, fix: str, said: str) -> LiveError:
    if on_vertex():
        if fix in (KEY_FIX, _PROJECT_FIX):
            message, fix = msg("Vertex AI denied access."), VERTEX_FIX
        fix = fix.replace("Google AI Studio", "the Google Cloud console")
    return LiveError(cause, message, fix + quoted(said), said=said)
