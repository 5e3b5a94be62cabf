"""Reads the proxy variables, once for every HTTP library, since each has rules of its own."""

import ipaddress
import os
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import urlsplit
from urllib.request import (  # type: ignore[attr-defined]
    getproxies_environment,
    proxy_bypass_environment,
)

_COMMON = ("http", "https", "all")
_VARIABLES = {
    "http": ("http", "all"),
    "https": ("https", "all"),
    "wss": ("wss", "socks", "https", "all"),
}
"""For each scheme of a request, the `NAME_proxy` variables that apply. The first one set wins."""

# Where a SOCKS proxy is the only way out, local DNS seldom works, so the proxy resolves names.
_SCHEMES = {"http": "http", "https": "https"} | dict.fromkeys(
    ("socks", "socks5", "socks5h"), "socks5h"
)
_PORTS = {"http": 80, "https": 443, "socks5h": 1080}


class BadProxy(Exception):
    """The message names the variable and its fix, and never the value, which may hold a secret."""


@dataclass(frozen=True)
class Proxy:
    variable: str
    url: str = field(repr=False)
    """With a scheme and a port, in the form that every library takes."""

    @property
    def is_socks(self) -> bool:
        return self.url.startswith("socks")


def proxy_for(url: str) -> Proxy | None:
    """None for a direct connection. A proxy that cannot be used raises, and is never bypassed."""
    target, values = urlsplit(url), getproxies_environment()
    name = next((name for name in _VARIABLES[target.scheme] if name in values), None)
    if not name or _is_exempt(target.hostname or "", target.port, values):
        return None
    return _parse(name, values[name])


def proxies_in_use() -> list[Proxy]:
    """For a library that reads all the variables, and so fails on any that is wrong."""
    values = getproxies_environment()
    return [_parse(name, values[name]) for name in _COMMON if name in values]


def normalize_environment() -> None:
    """For libraries that take no proxy argument: the model hub's, and Google's sign-in."""
    for name, value in getproxies_environment().items():
        if name in _COMMON:
            with suppress(BadProxy):  # it is reported by whatever needs it
                proxy = _parse(name, value)
                os.environ[proxy.variable] = proxy.url


def _is_exempt(host: str, port: int | None, values: dict[str, str]) -> bool:
    """`NO_PROXY` may hold networks, as GNOME's does, which the standard library passes over."""
    for entry in values.get("no", "").split(","):
        with suppress(ValueError):
            if ipaddress.ip_address(host) in ipaddress.ip_network(entry.strip(), strict=False):
                return True
    names = {"no": values.get("no", "").replace("*.", ".")}
    return bool(proxy_bypass_environment(f"{host}:{port}" if port else host, names))


def _parse(name: str, value: str) -> Proxy:
    variable = f"{name}_proxy" if os.environ.get(f"{name}_proxy") else f"{name}_proxy".upper()
    bad = BadProxy(
        f"Set {variable} to http://HOST:PORT, https://HOST:PORT or socks5://HOST:PORT, or unset it."
        " A login goes before HOST as USER:PASSWORD@, percent-encoded."
    )
    if "://" not in (value := value.strip()):
        value = f"{'socks' if name == 'socks' else 'http'}://{value}"
    try:
        parts = urlsplit(value)
        host, port = parts.hostname, parts.port
    except ValueError:
        raise bad from None
    scheme = _SCHEMES.get(parts.scheme)
    if (
        not (scheme and host)
        or " " in host
        or parts.path.strip("/")
        or parts.query
        or parts.fragment
    ):
        raise bad
    login = f"{parts.username}:{parts.password or ''}@" if parts.username else ""
    host = f"[{host}]" if ":" in host else host
    return Proxy(variable, f"{scheme}://{login}{host}:{port or _PORTS[scheme]}")
