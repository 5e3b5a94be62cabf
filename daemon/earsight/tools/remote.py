"""Why a server of the owner's cannot be used, in words that quote no address and no password."""

import errno
import socket
import ssl
from collections.abc import Iterator

from earsight.i18n import msg

_NO_ROUTE = errno.ECONNREFUSED, errno.ENETUNREACH, errno.EHOSTUNREACH, errno.ENETDOWN
_CONNECT_TIMEOUTS = "ConnectTimeout", "ConnectTimeoutError"  # of httpx and requests, by name


class RemoteError(Exception):
    """`what` follows the server's name, as in "The calendar work refuses the password"."""

    def __init__(self, what: str, fix: str, *, unreachable: bool = False) -> None:
        super().__init__(what)
        self.what = what
        self.fix = fix
        self.unreachable = unreachable
        """No connection was made, which waiting may mend."""


class InDoubt(RemoteError):
    """The request may have been carried out, so it must not be made again."""


class LoginRefused(RemoteError):
    """Trying again often could lock the account, or have this host banned."""


def not_installed(extra: str) -> RemoteError:
    fix = f"In earsight's folder, run: .venv/bin/pip install -c constraints.txt -e '.[{extra}]'"
    return RemoteError(msg("needs the extra named {extra}", extra=extra), fix)


def refused_login(code: int, setting: str) -> RemoteError:
    fix = f"Correct it in {setting}. Many accounts need an app password or a token, not your own."
    return LoginRefused(msg("refuses the password or token (status {status})", status=code), fix)


def from_status(status: int, setting: str) -> RemoteError:
    if status in (401, 403):
        return refused_login(status, setting)
    if status in (404, 405, 410):
        what = msg("has nothing at that address (status {status})", status=status)
        return RemoteError(what, f"Correct the address in {setting}.")
    kind = InDoubt if status >= 500 else RemoteError  # a gateway can fail after its server has not
    what = msg("refuses the request (status {status})", status=status)
    return kind(what, "Look at the server's log.")


def from_connection(error: BaseException, setting: str) -> RemoteError | None:
    """None unless it was refused, or failed in connecting, before any request was sent."""
    check = f"Check the network, that the server is running, and the address in {setting}."
    for cause in _causes(error):
        if isinstance(cause, RemoteError):
            return cause
        if isinstance(cause, ssl.SSLCertVerificationError):
            # A mismatch of names quotes the host, which may be part of somebody's address.
            reason = str(getattr(cause, "verify_message", "not trusted")).partition(",")[0]
            fix = (
                f"Use the name on the certificate in {setting}, and check the clock. "
                "For your own authority, see docs/how-to/troubleshoot.md#certificates."
            )
            what = msg("has a certificate that is not valid ({reason})", reason=reason)
            return RemoteError(what, fix)
        if isinstance(cause, ssl.SSLError) and "WRONG_VERSION_NUMBER" in str(cause):
            return RemoteError(
                msg("does not speak TLS on that port"), f"Correct the port in {setting}."
            )
        if isinstance(cause, socket.gaierror):
            return RemoteError(msg("has a host name that cannot be found"), check, unreachable=True)
        no_route = isinstance(cause, OSError) and cause.errno in _NO_ROUTE
        if no_route or type(cause).__name__ in _CONNECT_TIMEOUTS:
            return RemoteError(msg("cannot be reached"), check, unreachable=True)
    return None


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    """Each library wraps the error of the one below it."""
    while error:
        yield error
        grouped = error.exceptions[0] if isinstance(error, BaseExceptionGroup) else None
        error = grouped or error.__cause__ or error.__context__
