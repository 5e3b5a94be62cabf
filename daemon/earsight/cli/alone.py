"""One question with no daemon: the same parts, with no devices, for as long as it takes."""

import asyncio
from argparse import Namespace
from collections.abc import Mapping
from pathlib import Path

from pydantic import ValidationError

from earsight import home
from earsight.app.running import running
from earsight.cli.options import settings_from
from earsight.config.paths import Paths
from earsight.config.settings import Settings
from earsight.control.errors import ApiError, invalid
from earsight.control.talk import Ask, TalkApi
from earsight.events import Bus
from earsight.logs import set_up_logging
from earsight.problems import StartupError


def ask_alone(args: Namespace, paths: Paths, body: Mapping[str, object]) -> dict[str, str]:
    if args.speak or args.look:
        option = "--speak" if args.speak else "--look"
        raise StartupError(f"{option} needs the daemon; start it with: earsight run")
    settings = settings_from(args, paths)
    set_up_logging("debug" if settings.log_level == "debug" else "error")
    try:
        return asyncio.run(_ask(settings, paths, args.config, Ask.model_validate(body)))
    except ValidationError as error:
        raise StartupError(str(invalid(error))) from None
    except ApiError as error:
        raise StartupError(str(error).replace("image:", f"{args.image}:", 1)) from None


async def _ask(settings: Settings, paths: Paths, config: Path | None, ask: Ask) -> dict[str, str]:
    with home.claimed(paths):
        async with running(
            settings, paths, {}, Bus(), announcing=False, config_file=config
        ) as parts:
            answer = await TalkApi(parts.talk, parts.senses.eyes).ask(ask)
            if waiting := parts.acting.approvals.open_requests():
                raise StartupError(
                    f"{waiting[0].tool} needs approval, which only the daemon can ask for; "
                    "start it with: earsight run"
                )
            return answer.model_dump()
