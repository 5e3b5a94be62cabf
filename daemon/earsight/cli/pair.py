"""`earsight pair`"""

import asyncio
import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from earsight.cli import options
from earsight.cli.output import printable
from earsight.config.paths import Paths, running_address
from earsight.devices import catalog
from earsight.problems import StartupError
from earsight_drivers.kinds import Kind, parse_address
from earsight_drivers.types import BadDevice, DeviceError

if TYPE_CHECKING:
    from earsight_drivers.bluetooth.bluez import BluezDevice


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("address", nargs="?", default="", metavar="ADDRESS")
    parser.add_argument(
        "--kind",
        choices=catalog.bluetooth_kinds(),
        help="look for this kind, or take ADDRESS for it",
    )
    parser.add_argument("--again", action="store_true", help="forget an old pairing first")
    parser.add_argument("--config", type=Path, metavar="FILE", help="the settings file")
    options.add_json(parser)


def main(args: Namespace) -> None:
    from earsight.config.load import load_settings
    from earsight.config.save import save_settings

    paths = Paths.from_environment()
    file = args.config or paths.config
    devices = load_settings(file, [], required=False).devices  # a broken file must not cost a scan
    try:
        name, glasses = asyncio.run(pair(parse_address(args.address), args.kind, again=args.again))
    except BadDevice as error:
        raise StartupError(str(error)) from None
    except DeviceError as error:
        raise StartupError(printable(f"{error.message} {error.fix}")) from None
    save_settings(file, {"devices.glasses": glasses})
    if args.json:
        print(json.dumps({"name": name, "glasses": glasses, "config": str(file)}))
        return
    print(printable(f"Paired with {name}, and saved it in {file} as {glasses}."))
    for part in "mic", "speaker", "camera":
        if getattr(devices, part) is not None:
            print(f"devices.{part} is set as well, and is used in place of the glasses' own.")
    running = running_address(paths)
    print("Restart the daemon to use them." if running else "Try them with: earsight doctor")


async def pair(address: str, kind: str | None, *, again: bool) -> tuple[str, str]:
    """The glasses' own name, and ours for them."""
    from earsight_drivers.bluetooth.bluez import Bluez
    from earsight_drivers.bluetooth.pairing import Pairing

    kinds = catalog.bluetooth_kinds()
    async with Bluez.open() as bluez:
        pairing = Pairing(bluez)
        print("Looking for glasses. Put them in pairing mode.", file=sys.stderr)
        device, kind = _choose(await pairing.scan(address), address, kind, kinds)
        if again and device["Paired"]:
            await pairing.forget(device)
            address = device["Address"]
            device, _ = _choose(await pairing.scan(address), address, kind, kinds)
        return device["Alias"], f"{kind}:{await pairing.pair(device, bond=kinds[kind].bonds)}"


def _kind_of(device: "BluezDevice", kinds: Mapping[str, Kind]) -> str | None:
    """A service of its own comes first, since such glasses may be a headset as well."""
    offered = device["UUIDs"] or ()
    return next((name for name in kinds if kinds[name].service.lower() in offered), device.kind)


def _choose(
    found: "list[BluezDevice]", address: str, kind: str | None, kinds: Mapping[str, Kind]
) -> "tuple[BluezDevice, str]":
    named = [(each, (address and kind) or _kind_of(each, kinds)) for each in found]
    fitting = [(each, name) for each, name in named if name and kind in (None, name)]
    if address and found and not fitting:
        raise StartupError(f"cannot tell what {address} is; say so with --kind")
    if not fitting:
        raise StartupError(
            f"{address or 'no glasses'} {'was not' if address else 'were'} found; "
            "put them in pairing mode, and disconnect them from any phone"
        )
    if len(fitting) == 1:
        return fitting[0]
    for number, (each, name) in enumerate(fitting, start=1):
        line = f"{number}  {each['Address']}  {name:9}  {' '.join(each['Alias'].split())}"
        print(printable(line), file=sys.stderr)
    if sys.stdin.isatty():
        print("Which are yours? ", end="", file=sys.stderr, flush=True)
        numbered = {str(number): each for number, each in enumerate(fitting, start=1)}
        if chosen := numbered.get(sys.stdin.readline().strip()):
            return chosen
    raise StartupError("several were found; choose one with: earsight pair ADDRESS")
