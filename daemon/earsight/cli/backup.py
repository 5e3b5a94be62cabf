"""`earsight backup`"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from earsight.app.backup import back_up
from earsight.config.paths import Paths


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="the ZIP file to write")


def main(args: Namespace) -> None:
    others = back_up(Paths.from_environment(), args.file) - 1
    print(f"Saved the database and {others:,} other file{'s' * (others != 1)} in {args.file}.")
    print("It is not encrypted, and holds any saved key. Erasing does not reach it.")
