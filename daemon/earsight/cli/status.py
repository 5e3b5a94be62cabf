"""`earsight status`"""

import json
from argparse import ArgumentParser, Namespace

from earsight.cli import options
from earsight.cli.client import call
from earsight.cli.mode import described
from earsight.cli.output import printable
from earsight.config.paths import Paths


def add_arguments(parser: ArgumentParser) -> None:
    options.add_json(parser)


def main(args: Namespace) -> None:
    status = call(Paths.from_environment(), "/v1/status")
    if args.json:
        print(json.dumps(status))
        return
    print(status["state"])
    if waiting := status["waiting_questions"]:
        print("questions waiting for the network:", waiting)
    for run in status["modes"]:
        print(described(run))
    for device in status["devices"]:
        figures = {"battery": device["battery_percent"], "sound lost": device["loss_percent"]}
        if known := [f"{name} {value}%" for name, value in figures.items() if value is not None]:
            print("glasses:", ", ".join(known))
        for note in device["notes"]:
            print("glasses:", note)
    for problem in status["problems"]:
        print(printable(f"{problem['part']}: {problem['message']}\n  fix: {problem['fix']}"))
