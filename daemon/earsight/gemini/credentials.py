"""An SDK client for the next connection: from the environment, or from a fresh ephemeral token."""

import asyncio
import shlex
import ssl
import subprocess
import warnings
from dataclasses import dataclass

from google import genai
from google.auth.exceptions import GoogleAuthError
from google.genai import errors, types
from pydantic import SecretStr

from earsight.config.proxy import Proxy
from earsight.gemini.endpoint import api_key, endpoint, on_vertex
from earsight.gemini.live import NETWORK_FIX, Cause, LiveError
from earsight.gemini.live.errors import KEY_FIX, log_unexpected
from earsight.gemini.live.meter import MeteredSocket
from earsight.i18n import msg, reworded

TOKEN_COMMAND_S = 6
PROXY_S = 7
"""Under the deadline for a connection, so that a proxy which hangs is named as the cause."""

_GET_A_KEY = msg("You can get one free from Google AI Studio.") + reworded(
    " Until then I take simple commands.", ""
)

_SOCKET = {
    "create_connection": MeteredSocket,
    # Google's pongs have taken 30 s, so a keepalive would end healthy connections. Every wait
    # has a deadline of its own instead.
    "ping_interval": None,
    "close_timeout": 0.5,
    "max_size": 16 * 2**20,
    # Above the longest question, so that neither sending nor closing can block on a dead socket.
    "write_limit": 64 * 2**20,
}


@dataclass(frozen=True)
class Access:
    client: genai.Client
    api_version: str | None
    """The SDK's default does not serve Live, except on Vertex AI."""
    proxy: Proxy | None


class Credentials:
    def __init__(self, token_command: SecretStr | None) -> None:
        self._token_command = token_command
        self._lasting: Access | None = None
        warnings.filterwarnings("ignore", category=errors.ExperimentalWarning)

    async def access(self) -> Access:
        """Runs in a thread, because a client takes a tenth of a second to load its certificates."""
        if self._token_command:
            return await asyncio.to_thread(_from_token, self._token_command.get_secret_value())
        self._lasting = self._lasting or await asyncio.to_thread(_from_environment)
        return self._lasting


def no_google_credentials() -> LiveError:
    return LiveError(
        Cause.FATAL,
        msg("I have no working credentials for Vertex AI."),
        "Set GOOGLE_APPLICATION_CREDENTIALS, or run: gcloud auth application-default login",
    )


def _from_environment() -> Access:
    if not (api_key() or on_vertex()):
        raise LiveError(Cause.FATAL, msg("I have no Gemini API key."), KEY_FIX, _GET_A_KEY)
    return _access(None, None if on_vertex() else "v1beta")


def _from_token(command: str) -> Access:
    def failed(why: str) -> LiveError:
        return LiveError(
            Cause.FATAL,
            msg("I could not get a Gemini token."),
            f"Check gemini.token_command: {why}.",
        )

    def unreachable(why: str) -> LiveError:
        """The command asks a server for the token, so this is how an outage first shows."""
        fix = f"{NETWORK_FIX} If it works, check gemini.token_command: {why}."
        return LiveError(Cause.OFFLINE, msg("I can't reach the source of Gemini tokens."), fix)

    # Neither the command nor its output goes into an error: either may hold a secret.
    try:
        done = subprocess.run(
            shlex.split(command),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=TOKEN_COMMAND_S,
        )
    except subprocess.TimeoutExpired:
        raise unreachable(f"it took over {TOKEN_COMMAND_S} s") from None
    except (OSError, ValueError):
        raise failed("it could not be run") from None
    if done.returncode:
        raise unreachable(f"it ended with status {done.returncode}")
    words = done.stdout.split()
    if len(words) != 1 or not words[0].startswith("auth_tokens/"):
        raise failed("it must print one token, which begins with auth_tokens/")
    return _access(words[0], "v1alpha")


def _access(token: str | None, api_version: str | None) -> Access:
    proxy = endpoint(websocket=True).proxy
    # The SDK also builds HTTP clients, which Live never uses. They must not read the variables,
    # and need no certificates.
    unused = {"trust_env": False}
    route = {"proxy": proxy.url, "open_timeout": PROXY_S} if proxy else {"proxy": None}
    options = types.HttpOptions(
        client_args=unused | {"verify": ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)},
        async_client_args=_SOCKET | unused | route,
    )
    try:
        return Access(genai.Client(api_key=token, http_options=options), api_version, proxy)
    except GoogleAuthError:
        raise no_google_credentials() from None
    except OSError as error:
        raise LiveError(
            Cause.FATAL,
            msg("I could not load the TLS certificates."),
            f"Check SSL_CERT_FILE: {error}",
        ) from None
    except Exception as error:
        if on_vertex() and "project" in str(error).lower():  # the SDK has no type for it
            fix = "Set GOOGLE_CLOUD_PROJECT, and restart earsight."
            raise LiveError(Cause.FATAL, msg("I have no project for Vertex AI."), fix) from None
        log_unexpected(error)
        raise LiveError.internal(Cause.FATAL) from None
