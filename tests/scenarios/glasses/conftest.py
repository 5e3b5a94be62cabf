import pytest

from tests.fakes.bluez import BlueZ


@pytest.fixture(autouse=True)
def no_system_bus(monkeypatch, tmp_path):
    monkeypatch.setenv("DBUS_SYSTEM_BUS_ADDRESS", f"unix:path={tmp_path}/no-bus")


@pytest.fixture
async def bluez(monkeypatch, no_system_bus):
    from bleak.backends.bluezdbus.version import BlueZFeatures

    await BlueZFeatures.check_bluez_version()  # a child process, which the fast clock would outrun
    async with BlueZ() as server:
        monkeypatch.setenv("DBUS_SYSTEM_BUS_ADDRESS", server.address)
        yield server
    assert server.refusals == []


@pytest.fixture
async def room():
    from tests.support.glasses import Room

    return Room()
