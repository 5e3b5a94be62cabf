"""Pairing, and a daemon whose glasses are a phone."""

from types import SimpleNamespace

from earsight.config.settings import DeviceSettings
from earsight.devices.manager import choose_devices

LOOPBACK_HTTPS = ("control.phone_host=127.0.0.1", "control.phone_port=0")


def phone_as_glasses():
    return SimpleNamespace(parts=choose_devices(DeviceSettings(glasses="phone")))


async def link(client, remote=False):
    status, invitation = await client.request("POST", "/v1/pairings", json={"remote": remote})
    assert status == 200, invitation
    return invitation["links"][0]


async def paired(client, remote=False):
    """The headers of a newly paired phone."""
    code = (await link(client, remote)).partition("#pair=")[2]
    _, key = await client.request("POST", "/pair", json={"code": code})
    return {"Authorization": f"Bearer {key['token']}"}
