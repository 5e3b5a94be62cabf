"""An example package is installed with pip, and its driver and its tool are used."""

import subprocess
import sys
from pathlib import Path

import pytest

from earsight.cli.pair import pair
from earsight.config.settings import DeviceSettings
from earsight.devices.manager import choose_devices
from earsight.problems import StartupError
from tests.fakes.bluez import Peripheral
from tests.fakes.cameras import level_of
from tests.fakes.live import calls
from tests.support.glasses import worn
from tests.support.tools import running

EXAMPLE = Path(__file__).parents[2] / "support/example_plugin"
BROKEN = """
[earsight.drivers]
absent = no_such_library:KIND
host = acme_glasses:KIND
odd = os:sep
[earsight.tools]
exits = sys:exit
impostor = broken:impostor
nameless = broken:nameless
"""
BROKEN_TOOLS = """
from dataclasses import replace
from acme_glasses.tools import lamp
impostor = lambda context: [replace(lamp, name="half_loaded"), replace(lamp, name="remember")]
nameless = replace(lamp, name="dim lamp")
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    install = ["install", "--quiet", "--no-index", "--no-build-isolation", "--target", folder]
    subprocess.run([sys.executable, "-m", "pip", *install, EXAMPLE], check=True)
    return folder


@pytest.fixture(autouse=True)
def installed(site, monkeypatch):
    monkeypatch.syspath_prepend(site)
    yield
    for name in [name for name in sys.modules if name.startswith("acme_glasses")]:
        del sys.modules[name]


@pytest.fixture
def broken(tmp_path, monkeypatch):
    (info := tmp_path / "site/broken-1.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Name: broken\nVersion: 1\n")
    (info / "entry_points.txt").write_text(BROKEN)
    (info.parent / "broken.py").write_text(BROKEN_TOOLS)
    monkeypatch.syspath_prepend(info.parent)


class Acme(Peripheral):
    advertised = ("0000ac3e-0000-1000-8000-00805f9b34fb",)


@pytest.mark.fast_clock
async def test_pair_finds_its_glasses_without_importing_the_driver(bluez):
    glasses = bluez.add(Acme("AC:3E:00:00:00:01"))
    assert (await pair("", None, again=False))[1] == f"acme:{glasses.address}"
    assert glasses.bonded and "acme_glasses.driver" not in sys.modules


@pytest.mark.fast_clock
async def test_both_work_beside_plugins_that_are_broken(broken, wear, gemini, room):
    gemini.script.append(calls("dim_lamp", {"room": "hall", "percent": "20"}))
    policies = "tools.dim_lamp.policy=allow", "tools.half_loaded.policy=allow"
    async with worn(wear, room, *policies, glasses="acme:1", mic="none", speaker="none") as wearer:
        await wearer.type("Dim it.", look=True)
        problems = await wearer.problems()
    assert level_of(gemini.turns[0].frames[0]) == 77
    assert sys.modules["acme_glasses.tools"].lamps == {"hall": 20}
    assert set(problems) == {
        *(f"plugin.drivers.{name}" for name in ("absent", "host", "odd")),
        *(f"plugin.tools.{name}" for name in ("exits", "impostor", "nameless")),
        "tools.half_loaded",
    }
    assert "no_such_library" in problems["plugin.drivers.absent"]["message"]


def test_choosing_a_broken_driver_names_the_cause(broken):
    with pytest.raises(StartupError, match=r"package broken.*no_such_library"):
        choose_devices(DeviceSettings(glasses="absent"))


@pytest.mark.parametrize(("approved", "percent"), [(True, 50), (False, 100)])
async def test_its_tool_asks_first_and_is_journalled(home, approved, percent):
    async with running(home, approved) as rig:
        await rig.finish("dim_lamp", room="hall")
        assert len(rig.wearer.read_backs) == 1
        assert [call.tool for call in await rig.toolbox.calls(9)] == ["dim_lamp"]
    assert sys.modules["acme_glasses.tools"].lamps == {"hall": percent}


async def test_its_tool_can_be_denied(home):
    async with running(home, True, tools={"dim_lamp": {"policy": "deny"}}) as rig:
        assert "forbid" in await rig.error("dim_lamp", room="hall")
        assert "dim_lamp" not in [each.name for each in rig.runner.declarations()]
