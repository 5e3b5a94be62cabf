"""Real mail and calendar servers on loopback, and the how-to's settings pointed at them."""

import email
import email.policy
import socket
import ssl
import subprocess
import sys
import time
import tomllib
from contextlib import contextmanager, suppress

import requests
import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from tests.support.docs import PAGES, blocks

PASSWORD = "hunter2hunter2"


def how_to(table, replacements):
    """The manual's block that begins with this table, as its reader would fill it in."""
    examples = (block for page in PAGES for block in blocks(page, "toml"))
    (text,) = (block for block in examples if block.startswith(f"[{table}"))
    for old, new in {"PASSWORD": PASSWORD, **replacements}.items():
        text = text.replace(old, new)
    return tomllib.loads(text)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Authority:
    def __init__(self, folder):
        ca = trustme.CA()
        self.file, self.server = folder / "ca.pem", folder / "server.pem"
        ca.cert_pem.write_to_path(self.file)
        ca.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(self.server)

    def context(self):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.server)
        return context


class MailServer:
    """It wants STARTTLS and a password, and knows one recipient."""

    def __init__(self, authority):
        self.authority, self.port = authority, free_port()
        self.inbox = []
        self.hangs_up = False
        self._controller = None

    def contacts(self, **replacements):
        table = how_to("contacts", {"smtp.example.org:587": f"127.0.0.1:{self.port}"})
        url = table["contacts"]["Anna"]
        for old, new in replacements.items():
            url = url.replace(old, new)
        return {"Anna": url}

    def start(self):
        self._controller = Controller(
            self,
            hostname="127.0.0.1",
            port=self.port,
            tls_context=self.authority.context(),
            require_starttls=True,
            auth_required=True,
            authenticator=lambda *given: AuthResult(
                success=given[-1].password == PASSWORD.encode(), handled=False
            ),
        )
        self._controller.start()

    def stop(self):
        if self._controller:
            self._controller.stop()
        self._controller = None

    async def handle_RCPT(self, server, session, envelope, address, options):  # noqa: N802
        if address != "anna@example.org":
            return f"550 no such user {address}"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        self.inbox.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        if self.hangs_up:
            server.transport.abort()
        return "250 OK"


class Radicale:
    def __init__(self, authority, port):
        self.authority, self.url = authority, f"https://127.0.0.1:{port}/"

    def calendars(self, **changes):
        table = how_to("calendars", {"https://dav.example.org/": self.url})
        return {"personal": table["calendars"]["personal"] | changes}

    def request(self, method, path, body=""):
        options = {"auth": ("me", PASSWORD), "verify": self.authority.file, "timeout": 60}
        response = requests.request(method, self.url + path, data=body.encode(), **options)
        response.raise_for_status()
        return response.text


@contextmanager
def radicale(folder, authority):
    (folder / "users").write_text(f"me:{PASSWORD}\n")
    port = free_port()
    (folder / "config").write_text(
        f"[server]\nhosts = 127.0.0.1:{port}\nssl = true\n"
        f"certificate = {authority.server}\nkey = {authority.server}\n"
        f"[auth]\ntype = htpasswd\nhtpasswd_filename = {folder}/users\n"
        "htpasswd_encryption = plain\ndelay = 0\n"
        f"[storage]\nfilesystem_folder = {folder}/collections\n[logging]\nlevel = critical\n"
    )
    with subprocess.Popen([sys.executable, "-m", "radicale", "-C", folder / "config"]) as process:
        try:
            server = Radicale(authority, port)
            while process.poll() is None:
                with suppress(requests.ConnectionError):
                    server.request("PROPFIND", "me/")
                    break
                time.sleep(0.1)
            yield server
        finally:
            process.kill()


def ical(*events, head=""):
    """Each event is its lines, parted by semicolons and a space."""
    body = "".join(
        f"BEGIN:VEVENT; {'' if 'UID:' in lines else f'UID:{number}; '}DTSTAMP:20260101T000000Z; "
        f"{lines}; END:VEVENT; "
        for number, lines in enumerate(events)
    )
    text = f"BEGIN:VCALENDAR; VERSION:2.0; PRODID:test; {head}{body}END:VCALENDAR; "
    return text.replace("; ", "\r\n")


def alarm(trigger, action="DISPLAY"):
    return f"BEGIN:VALARM; ACTION:{action}; DESCRIPTION:x; TRIGGER{trigger}; END:VALARM"
