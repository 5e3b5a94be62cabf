import json

import pytest

from earsight.cli.pair import pair
from earsight.config.load import load_settings
from earsight.config.save import save_settings
from earsight.problems import StartupError
from earsight_drivers.types import DeviceError
from tests.fakes.bluez import ADAPTER, HCI, Peripheral
from tests.fakes.brilliant import Frame
from tests.fakes.headset import Headset
from tests.fakes.omi import Glass
from tests.support.installed import earsight

MINE = "# Mine.\n[listen]\nmode = 'push'  # quieter\n\n[devices]\nglasses = 'none'  # for now\n"


async def test_the_command_pairs_and_saves_among_the_users_comments(bluez, home):
    headset = bluez.add(Headset())
    headset.advertised = ()  # before pairing, only its class tells
    home.mkdir()
    (home / "config.toml").write_text(MINE)
    done = await earsight(home, "pair", headset.address.lower(), "--json")
    assert json.loads(done.out)["glasses"] == (name := f"headset:{headset.address}"), done.err
    assert (home / "config.toml").read_text() == MINE.replace("none", name)
    assert bluez.get(headset, "Paired") and bluez.get(headset, "Trusted") and not bluez.scanners


async def test_with_no_bluetooth_the_command_says_so_in_one_line(home):
    done = await earsight(home, "pair")
    assert done.status == 1 and "no Bluetooth" in done.err and done.err.count("\n") == 1
    assert not home.exists()


@pytest.mark.fast_clock
async def test_each_kind_is_recognised_and_none_is_guessed(bluez, room, tmp_path, capsys):
    bluez.change(HCI, ADAPTER, Powered=False)
    bluez.add(Peripheral("11:11:11:11:11:11"))
    glass = bluez.add(Glass(room))
    assert await pair("", None, again=False) == ("OMI Glass", f"omi:{glass.address}")
    assert bluez.get(glass, "Trusted") and not glass.bonded

    frame, headset = bluez.add(Frame(room, tmp_path)), bluez.add(Headset())
    with pytest.raises(StartupError, match="several"):
        await pair("", None, again=False)
    assert f"{headset.address}  headset" in capsys.readouterr().err and not headset.bonded
    assert await pair("", "brilliant", again=False) == ("Frame 7F", f"brilliant:{frame.address}")
    assert frame.bonded
    with pytest.raises(StartupError, match="--kind"):
        await pair("11:11:11:11:11:11", None, again=False)
    with pytest.raises(StartupError, match="not found"):
        await pair("22:22:22:22:22:22", None, again=False)


@pytest.mark.fast_clock
async def test_a_reset_headset_is_paired_again_and_a_refusal_is_explained(bluez):
    headset = bluez.add(Headset(), paired=True)
    headset.bonded = headset.pairable = False
    with pytest.raises(DeviceError, match="would not pair"):
        await pair(headset.address, None, again=True)
    headset.pairable = True
    await pair(headset.address, None, again=True)
    assert headset.bonded


@pytest.mark.fast_clock
async def test_the_agent_agrees_to_no_other_device(bluez):
    ours, theirs = bluez.add(Headset()), Headset("98:59:49:FF:FF:FF")
    ask, answers = bluez.ask_agent, []

    async def barge_in(owner, path):
        answers.append(await ask(owner, theirs.path))
        return await ask(owner, path)

    bluez.ask_agent = barge_in
    await pair(ours.address, None, again=False)
    assert answers == [False] and ours.bonded


@pytest.mark.parametrize(
    "text",
    [
        "",
        "\ufeff# BOM\r\n[devices]\r\nmic = 'none'\r\n",
        "devices.mic = 'none'\nlog_level = 'info'",
        "devices = { mic = 'none' }\n[tools.look]\npolicy = 'ask'\n",
    ],
)
def test_saving_suits_any_layout(tmp_path, text):
    (real := tmp_path / "real").write_bytes(text.encode())
    real.chmod(0o640)
    (file := tmp_path / "config.toml").symlink_to(real)
    changes = {"devices.glasses": 'a"\\b', "devices.mic": None, "tools.recall.policy": "deny"}
    save_settings(file, changes | {"log_level": "debug", "voice.volume": None})
    settings = load_settings(file, [], required=True)
    assert (settings.devices.glasses, settings.devices.mic) == ('a"\\b', None)
    assert (settings.tools["recall"].policy, settings.log_level) == ("deny", "debug")
    assert file.is_symlink() and real.stat().st_mode & 0o777 == 0o640
    assert real.read_bytes().count(b"\r\n") == real.read_bytes().count(b"\n") * ("\r" in text)


@pytest.mark.parametrize(
    ("text", "key", "cause"),
    [(MINE, "listen.mod", "no such"), (MINE, "listen.mode.x", "not a table"), ("a =", "b", "TOML")],
)
def test_a_refused_change_leaves_the_file_alone(tmp_path, text, key, cause):
    (file := tmp_path / "config.toml").write_text(text)
    with pytest.raises(StartupError, match=cause):
        save_settings(file, {key: "x"})
    assert file.read_text() == text and [*tmp_path.iterdir()] == [file]
