"""`earsight usage`"""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from typing import Any

from earsight.cli import options
from earsight.cli.client import call
from earsight.cli.output import printable
from earsight.config.paths import Paths


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--days", type=int, default=30, help="how many days to show (default 30)")
    parser.add_argument("--sent", action="store_true", help="show instead what left the device")
    parser.add_argument(
        "--offset", type=int, default=0, metavar="N", help="with --sent, skip the newest N lines"
    )
    options.add_json(parser)


def main(args: Namespace) -> None:
    path = f"/v1/receipt?offset={args.offset}" if args.sent else f"/v1/usage?days={args.days}"
    answer, lines = call(Paths.from_environment(), path), _sent if args.sent else _spent
    print(json.dumps(answer) if args.json else printable("\n".join(lines(answer))))


def _spent(usage: dict[str, Any]) -> Iterator[str]:
    reserved = f", and ${usd:.2f} set aside for tasks" if (usd := usage["reserved_usd"]) else ""
    yield f"Today: about ${usage['today_usd']:.3f} of ${usage['daily_usd']:.2f}{reserved}"
    for day in usage["days"]:
        kinds = ", ".join(f"{each['kind']} ${each['usd']:.3f}" for each in day["kinds"])
        yield f"{day['day']}  ${day['usd']:.3f}  {kinds}"
    yield usage["note"]


def _sent(receipt: dict[str, Any]) -> Iterator[str]:
    if "next" in receipt:
        yield f"There are older lines, from --offset {receipt['next']} on."
    for line in reversed(receipt["items"]):
        load = f"{line['sound_s']:6.1f} s {line['frames']:3} frames {line['bytes']:10,} bytes"
        yield f"{line['at']} {load}  {line['to']}: {line['why']}"
    if not receipt["items"]:
        yield "Nothing has left the device."
