"""`earsight restore`"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from earsight.app.backup import restore
from earsight.config.paths import Paths, claimed, running_address
from earsight.problems import StartupError


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="a backup, or a snapshot")


def main(args: Namespace) -> None:
    paths = Paths.from_environment()
    if running_address(paths):
        raise StartupError("the daemon is running; stop it first: systemctl --user stop earsight")
    with claimed(paths):
        replaced = restore(paths, args.file)
    print(f"Restored {args.file}. No question, task or message in it will be sent again.")
    if any(replaced.iterdir()):
        print(f"What it replaced is in {replaced}, until the next erasure.")
    else:
        replaced.rmdir()
