"""The certificate and the addresses for HTTPS. It blocks, and is imported only for a phone."""

import hashlib
import ipaddress
import socket
import ssl
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

import ifaddr
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID

from earsight import clock
from earsight.config.save import write_whole
from earsight.config.settings import ControlSettings
from earsight.problems import StartupError

LIFE = timedelta(days=820)  # Apple's systems refuse a longer one
_VIRTUAL = ("docker", "br-", "veth", "virbr")


@dataclass(frozen=True)
class Identity:
    context: ssl.SSLContext
    fingerprint: str


def hosts(settings: ControlSettings) -> list[str]:
    """Where a phone may find this machine, the likeliest first."""
    if settings.phone_host not in ("0.0.0.0", "::"):
        return [*settings.names, settings.phone_host]
    adapters = sorted(ifaddr.get_adapters(), key=lambda each: each.name.startswith(_VIRTUAL))
    ips = (ipaddress.ip_address(str(ip.ip)) for each in adapters for ip in each.ips if ip.is_IPv4)
    return [*settings.names, *(str(ip) for ip in ips if not (ip.is_loopback or ip.is_link_local))]


def identity(settings: ControlSettings, own_file: Path) -> Identity:
    """The user's certificate, or else a self-signed one, kept so that phones warn only once."""
    file = settings.certificate or own_file
    try:
        if file is own_file and not (file.exists() and _is_current(_certificate_in(file))):
            write_whole(file, _self_signed(hosts(settings)))
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        context.load_cert_chain(file, password="")
        der = _certificate_in(file).public_bytes(serialization.Encoding.DER)
    except (ValueError, ssl.SSLError):
        raise StartupError(f"{file}: not a PEM file with a certificate and its key") from None
    except OSError as error:
        raise StartupError(f"{file}: {error.strerror}") from None
    return Identity(context, hashlib.sha256(der).digest().hex(":").upper())


def _certificate_in(file: Path) -> x509.Certificate:
    return x509.load_pem_x509_certificates(file.read_bytes())[0]


def _is_current(certificate: x509.Certificate) -> bool:
    """One that was made by a wrong clock is replaced, and a wrong clock replaces none."""
    timeline = clock.read()
    since, until = certificate.not_valid_before_utc, certificate.not_valid_after_utc
    return bool(timeline.fault) or since.timestamp() <= timeline.wall < until.timestamp()


def _self_signed(hosts: list[str]) -> str:
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "earsight")])
    names = [_general_name(host) for host in (*hosts, f"{socket.gethostname()}.local")]
    since = datetime.fromtimestamp(clock.read().estimate, UTC) - timedelta(days=1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number())
        .not_valid_before(since)
        .not_valid_after(since + LIFE)
        .add_extension(x509.SubjectAlternativeName(names), critical=False)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    return (certificate.public_bytes(pem) + private).decode()


def _general_name(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        return x509.DNSName(host)
