"""`earsight doctor`. It needs no daemon, and asks one that is running to try what that holds."""

import asyncio
import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import asdict
from functools import partial
from typing import Any

from earsight.cli import options
from earsight.cli.client import call
from earsight.cli.output import printable
from earsight.config.paths import Paths, running_address
from earsight.problems import Finding, StartupError

SELFTEST_S = 150
_AGAIN = "Correct that, and run this again."
_MARKS = {True: "ok", False: "FAILED", None: "-"}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--live", action="store_true", help="also ask Gemini a question, and run a tiny task"
    )
    options.add_settings(parser)
    options.add_devices(parser)
    options.add_json(parser)


def main(args: Namespace) -> int:
    print("Trying each part.", file=sys.stderr)
    try:
        findings = asyncio.run(examine(args, Paths.from_environment()))
    except StartupError as error:
        findings = [Finding("settings", False, str(error), _AGAIN)]
    if args.json:
        print(json.dumps({"items": [asdict(finding) for finding in findings]}))
    else:
        width = max(len(finding.id) for finding in findings)
        for each in findings:
            fix = f"\n{'':{8 + width + 2}}fix: {each.fix}" if each.fix else ""
            print(printable(f"{_MARKS[each.ok]:8}{each.id:{width}}  {each.message}{fix}"))
    return int(any(finding.ok is False for finding in findings))


async def examine(args: Namespace, paths: Paths) -> list[Finding]:
    from earsight.app.daemon import check_settings
    from earsight.app.logs import set_up_logging
    from earsight.cli import checks

    settings = options.settings_from(args, paths)
    set_up_logging("debug" if settings.log_level == "debug" else "error")
    check_settings(settings)
    selftest: Callable[[], Awaitable[list[Finding]]]
    if running_address(paths):
        if args.glasses or args.mic or args.speaker or args.camera:
            raise StartupError("the daemon is running with its own devices; stop it to try others")
        config = await asyncio.to_thread(call, paths, "/v1/config")
        selftest = partial(asyncio.to_thread, _try_in_daemon, paths, config)
    else:
        config, selftest = (
            settings.model_dump(),
            partial(checks.check_standalone, settings, paths, _prompt),
        )
    kinds = _kinds(config["devices"])
    checked = await asyncio.gather(
        checks.gemini(settings),
        checks.bluetooth(kinds),
        checks.audio_server(kinds),
        checks.voice(settings),
        checks.speakers(settings),
        checks.sandbox(settings, paths),
        checks.accounts(settings),
    )
    tried = await selftest()  # last, or on a slow host the others would starve the microphone
    findings = {finding.id: finding for group in (*checked, tried) for finding in group}
    if args.live and findings["model"].ok and findings["voice"].ok:
        from earsight.cli.live_check import check_live

        try:
            return [*findings.values(), *await check_live(settings, paths)]
        except StartupError as error:
            findings["question"] = Finding("question", False, str(error), _AGAIN)
    return list(findings.values())


def _prompt() -> None:
    print("Now say something. At the beep, tap the glasses' button, if any.", file=sys.stderr)


def _try_in_daemon(paths: Paths, config: Mapping[str, Any]) -> list[Finding]:
    from earsight.cli.checks import with_problems

    _prompt()
    tried = call(paths, "/v1/devices/trial", {}, timeout_s=SELFTEST_S)["items"]
    servers = [Finding(f"mcp.{name}", True, "the daemon is connected") for name in config["mcp"]]
    problems = [(p["part"], p["message"], p["fix"]) for p in call(paths, "/v1/status")["problems"]]
    return with_problems(
        [*(Finding(**item) for item in tried), *servers, *_tokens(paths, config)], problems
    )


def _tokens(paths: Paths, config: Mapping[str, Any]) -> list[Finding]:
    """One for each program that can reach the wearer, so that none is forgotten."""
    findings = []
    for token in call(paths, "/v1/tokens")["items"]:
        opens = "can send messages"
        if token["scope"] == "agent":
            policies = {name: tool["policy"] for name, tool in config["tools"].items()}
            free = [n for n in ("look", "ask", "recall") if policies.get(f"agent_{n}") == "allow"]
            opens = f"can use earsight mcp; without approval: {', '.join([*free, 'say'])}"
            opens += ", timers and lists"
        findings.append(Finding(f"token.{token['id']}", True, opens))
    return findings


def _kinds(devices: Mapping[str, Any]) -> set[str]:
    """The first word of each device's name. Audio that nothing else serves is the host's."""
    glasses = devices["glasses"].partition(":")[0].lower()
    named = (devices[part] or "none" for part in ("mic", "speaker", "camera"))
    kinds = {glasses, *(name.partition(":")[0].lower() for name in named)}
    if None in (devices["mic"], devices["speaker"]) and glasses not in ("headset", "brilliant"):
        kinds.add("host")
    return kinds
