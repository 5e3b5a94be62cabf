"""One question with no daemon: the same parts, with no devices, for as long as it takes."""

import asyncio
from argparse import Namespace
from collections.abc import Mapping
from pathlib import Path

from pydantic import ValidationError

from earsight.api.routes.conversation import Ask, ConversationApi
from earsight.api.schemas import ApiError, invalid
from earsight.app.daemon import running
from earsight.app.logs import set_up_logging
from earsight.cli.options import settings_from
from earsight.config.paths import Paths, claimed
from earsight.config.settings import Settings
from earsight.events import Bus
from earsight.problems import StartupError


def ask_standalone(args: Namespace, paths: Paths, body: Mapping[str, object]) -> dict[str, str]:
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
    with claimed(paths):
        async with running(
            settings, paths, {}, Bus(), announcing=False, config_file=config
        ) as parts:
            answer = await ConversationApi(parts.dialog.conversation, parts.streams.frames).ask(ask)
            if waiting := parts.actions.approvals.open_requests():
                raise StartupError(
                    f"{waiting[0].tool} needs approval, which only the daemon can ask for; "
                    "start it with: earsight run"
                )
            return answer.model_dump()
