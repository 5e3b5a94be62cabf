"""Where Gemini is and how it is reached, from the variables that the SDK reads, in its order."""

import os
import re
from dataclasses import dataclass

from yarl import URL

from earsight.config.proxy import BadProxy, Proxy, proxy_for
from earsight.gemini.live import Cause, LiveError
from earsight.i18n import msg

GOOGLE = "Google"
"""Its name on the receipt."""

_GEMINI = "GOOGLE_GEMINI_BASE_URL", "https://generativelanguage.googleapis.com"
_VERTEX = "GOOGLE_VERTEX_BASE_URL", "https://aiplatform.googleapis.com"


@dataclass(frozen=True)
class Endpoint:
    url: str
    proxy: Proxy | None


def endpoint(*, websocket: bool = False) -> Endpoint:
    """Raises a `LiveError` that names the variable which is wrong."""
    variable, default = _VERTEX if on_vertex() else _GEMINI
    try:
        url = URL(os.environ.get(variable) or default)
    except ValueError:
        url = URL()
    if url.scheme not in ("http", "https") or not url.host:
        fix = f"Set {variable} to an address that begins with https://, or unset it."
        raise LiveError(Cause.FATAL, msg("The address of Gemini is not valid."), fix)
    try:
        proxy = proxy_for(str(url.with_scheme("wss") if websocket else url))
    except BadProxy as error:
        raise LiveError(Cause.FATAL, msg("The proxy setting is not valid."), str(error)) from None
    return Endpoint(str(url).rstrip("/"), proxy)


def on_vertex() -> bool:
    chosen = os.environ.get("GOOGLE_GENAI_USE_ENTERPRISE") or os.environ.get(
        "GOOGLE_GENAI_USE_VERTEXAI", ""
    )
    return chosen.lower() in ("true", "1")


def api_key() -> str:
    """Empty if there is none. One that no HTTP header could carry is a `LiveError`."""
    variable = "GOOGLE_API_KEY" if os.environ.get("GOOGLE_API_KEY") else "GEMINI_API_KEY"
    key = os.environ.get(variable, "").strip()
    if not (key.isascii() and key.isprintable()):
        fix = f"{variable} holds a character that no key has. Copy it again, and restart earsight."
        raise LiveError(Cause.FATAL, msg("The Gemini API key is not valid."), fix)
    return key


def redacted(text: str, handle: str | None = None) -> str:
    """Google's words, fit for the log and the status."""
    keys = (os.environ.get(name, "").strip() for name in ("GEMINI_API_KEY", "GOOGLE_API_KEY"))
    for secret in filter(None, (handle, *keys)):
        text = text.replace(secret, "…")
    return re.sub(r"auth_tokens/\S+", "…", text)
