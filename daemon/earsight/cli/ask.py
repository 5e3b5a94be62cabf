"""`earsight ask`: through the running daemon, or else standalone."""

import base64
import json
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from earsight.cli import options
from earsight.cli.client import call
from earsight.cli.options import in_base64
from earsight.cli.output import printable
from earsight.config.paths import Paths, running_address
from earsight.problems import StartupError


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("text", nargs="?", metavar="TEXT")
    parser.add_argument("--audio", type=Path, metavar="FILE", help="a spoken question")
    parser.add_argument("--image", type=Path, metavar="FILE", help="a picture to ask about")
    parser.add_argument("--look", action="store_true", help="send the camera's view with it")
    parser.add_argument("--speak", action="store_true", help="have the daemon play the answer too")
    options.add_settings(parser)
    options.add_json(parser)


def main(args: Namespace) -> None:
    if bool(args.text and args.text.strip()) == bool(args.audio):
        raise StartupError("ask needs one question: TEXT or --audio FILE")
    body = {"text": args.text or None, "look": args.look, "speak": args.speak}
    if args.audio:
        body["audio"] = base64.b64encode(_audio(args.audio)).decode()
    if args.image:
        body["image"] = in_base64(args.image)
    paths = Paths.from_environment()
    answer: Any
    if running_address(paths):
        if args.set or args.config:
            raise StartupError("the daemon is running, so --set and --config would have no effect")
        answer = call(paths, "/v1/ask", body, timeout_s=None)
    else:
        from earsight.cli.standalone import ask_standalone

        answer = ask_standalone(args, paths, body)
    print(json.dumps(answer) if args.json else printable(answer["reply"]))


def _audio(file: Path) -> bytes:
    from earsight_drivers.sound import read_audio
    from earsight_drivers.types import BadDevice

    try:
        return read_audio(file)
    except BadDevice as error:
        raise StartupError(str(error)) from None
