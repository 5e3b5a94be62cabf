"""`earsight skills`. It needs no daemon."""

import json
from argparse import ArgumentParser, Namespace
from dataclasses import asdict

from earsight.cli import options
from earsight.cli.output import printable
from earsight.config.paths import Paths
from earsight.tools.skills.discovery import survey_skills


def add_arguments(parser: ArgumentParser) -> None:
    options.add_settings(parser)
    options.add_json(parser)


def main(args: Namespace) -> None:
    paths = Paths.from_environment()
    skills = survey_skills(options.settings_from(args, paths), paths)
    if args.json:
        print(json.dumps({"items": [asdict(skill) for skill in skills]}))
        return
    width = max((len(skill.id) for skill in skills), default=0)
    for skill in skills:
        state = "ready" if skill.ready else f"lacks {'; '.join(skill.lacks)}"
        print(printable(f"{skill.id:{width}}  {state}"))
