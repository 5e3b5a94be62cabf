"""One contact's way through Apprise. All of it blocks, and so does importing it."""

import logging
import re
import smtplib
import socket
import sys
import textwrap
import traceback
from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import apprise
from apprise.attachment.memory import AttachMemory
from apprise.logger import NotifyLogEntry
from apprise.plugins.email.base import NotifyEmail
from apprise.plugins.email.smtp import AppriseSMTPController

from earsight.config.proxy import BadProxy, proxy_for
from earsight.i18n import msg
from earsight.tools.remote import InDoubt, RemoteError, from_connection, from_status, refused_login

TIMEOUT_S = 15

# It logs addresses and keys. Its log is also the only account of a failure, so it must stay on.
logging.getLogger("apprise").propagate = False
logging.getLogger("apprise").setLevel(logging.DEBUG)


class Channel:
    def __init__(self, url: str, setting: str) -> None:
        service = _parse(url, setting)
        # Whatever the address says, it goes once, and a failure is a failure.
        service.retry, service.optional = 0, False
        service.socket_connect_timeout = service.socket_read_timeout = TIMEOUT_S
        self._service = service
        self._mail = service if isinstance(service, NotifyEmail) else None
        self._setting = setting
        self._server = (self._mail.smtp_host, self._mail.port) if self._mail else None
        self.kind = str(service.service_name)
        self.takes_pictures = bool(service.attachment_support)
        self.longest = int(service.body_maxlen)

    def send(self, text: str, jpeg: bytes | None) -> None:
        """Raises `InDoubt`, or another `RemoteError` if it is certain that nothing went."""
        errors: list[BaseException] = []
        statuses: list[int] = []

        def note(entry: NotifyLogEntry, _: object) -> None:
            # Apprise returns only that it failed, but it logs from within its `except` blocks.
            if error := sys.exception():
                errors.append(error)
            if entry.level == "WARNING":
                statuses.extend(map(int, re.findall(r"error=(\d{3})\b", entry.message)))

        with apprise.Apprise(self._service).notify(
            text,
            title=textwrap.shorten(text, 60, placeholder="...") if self._mail else "",
            body_format=apprise.NotifyFormat.TEXT,
            attach=jpeg and AttachMemory(jpeg, "picture.jpg", "image/jpeg"),
            log_callback=note,
            log_level=logging.DEBUG,
        ) as sent:
            if sent:
                return
        faults = [self._fault(error) for error in errors if isinstance(error, OSError)]
        faults += [from_status(status, self._setting) for status in statuses]
        fault = next((f for f in faults if isinstance(f, InDoubt)), faults[0] if faults else None)
        # With several recipients, or a picture in a request of its own, a part may have gone.
        in_parts = len(self._service) > 1 or (jpeg and not self._mail)
        if fault is None or (in_parts and not (self._mail and fault.unreachable)):
            fault = fault or self._unexplained()
            raise InDoubt(fault.what, fault.fix)
        raise fault

    def sign_in(self) -> bool:
        """Return whether it could be tried, as only mail can without sending something."""
        if not (mail := self._mail):
            return False
        server = mail.smtp_host, mail.port or 0, str(mail.secure_mode)
        login = mail.user, mail.password, mail.verify_certificate
        try:
            with AppriseSMTPController(*server, *login, TIMEOUT_S):
                return True
        except OSError as error:
            raise self._fault(error) from None

    def is_reachable(self) -> bool:
        """Whether the server that could not be reached now takes a connection."""
        with suppress(OSError):
            if self._server:
                socket.create_connection(self._server, TIMEOUT_S).close()
            return True
        return False

    def _fault(self, error: OSError) -> RemoteError:
        setting = self._setting
        if request := getattr(error, "request", None):
            try:
                proxy = proxy_for(request.url)
            except BadProxy as bad:
                return RemoteError(msg("cannot be reached through the proxy"), str(bad))
            url = urlsplit(proxy.url if proxy else request.url)
            self._server = url.hostname or "", url.port or (443 if url.scheme == "https" else 80)
        match error:
            case smtplib.SMTPAuthenticationError() | smtplib.SMTPSenderRefused(smtp_code=530):
                return refused_login(error.smtp_code, setting)
            case smtplib.SMTPRecipientsRefused():
                return RemoteError(msg("refuses the recipient"), f"Correct to= in {setting}.")
            case smtplib.SMTPSenderRefused():
                return RemoteError(msg("refuses the sender"), f"Correct from= in {setting}.")
            case smtplib.SMTPNotSupportedError():
                fix = f"Correct the port and mode= in {setting}."
                return RemoteError(msg("offers no encryption or no sign-in on that port"), fix)
            case smtplib.SMTPResponseException():
                return RemoteError(
                    msg("refuses it (code {code})", code=error.smtp_code), "Look at its log."
                )
        # smtplib raises the same errors in connecting as in the middle of a message.
        steps = {frame.f_code.co_name for frame, _ in traceback.walk_tb(error.__traceback__)}
        if "sendmail" in steps:
            return self._unexplained()
        fault = from_connection(error, setting)
        if self._mail and not fault:
            fix = f"Check the network, and the host, port and mode= in {setting}."
            return RemoteError(
                msg("does not answer"), fix, unreachable="create_connection" in steps
            )
        return fault or self._unexplained()

    def _unexplained(self) -> InDoubt:
        fix = f"To see why, try the address in {self._setting} with: .venv/bin/apprise -vv -b test"
        return InDoubt(msg("did not confirm the message"), fix)


def _parse(url: str, setting: str) -> apprise.NotifyBase:
    """Apprise makes do with a mistyped address, and would send to the wrong host or person."""
    fix = f"Correct {setting}. Percent-encode any symbol in a password, as %40 for @."
    malformed = RemoteError(msg("has an address that Apprise does not understand"), fix)
    # It would take what follows a bare @ in the password for the host.
    if re.match(r"\w+://[^/?]*@[^/?]*@", url):
        raise malformed
    service = apprise.Apprise.instantiate(url)
    if service is None or not 0 <= (service.port or 0) < 2**16:
        raise malformed
    if isinstance(service, NotifyEmail):
        if not all(0 < len(label) < 64 for label in service.smtp_host.removesuffix(".").split(".")):
            raise malformed
        _check_mail(service, service.parse_url(url), setting)  # type: ignore[no-untyped-call]
    return service


def _check_mail(mail: NotifyEmail, given: Mapping[str, Any], setting: str) -> None:
    if not given["targets"] or mail.invalid_targets:  # with none, it would go to its sender
        raise RemoteError(msg("names no valid recipient"), f"Correct to= in {setting}.")
    if not f"{mail.user}{mail.password}".isascii():
        fix = f"Only ASCII can be sent. Make an app password, and put it in {setting}."
        raise RemoteError(msg("has a name or password with a letter that cannot be sent"), fix)
    if mail.password and mail.secure_mode == "insecure" and not given.get("secure_mode"):
        fix = f"Begin {setting} with mailtos://. If the server has no TLS, add &mode=insecure."
        raise RemoteError(msg("would get the password unencrypted"), fix)
