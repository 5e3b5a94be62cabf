"""The settings that a command's arguments select."""

import json
from argparse import Namespace

from earsight.config.load import load_settings
from earsight.config.paths import Paths
from earsight.config.settings import Settings


def settings_from(args: Namespace, paths: Paths) -> Settings:
    devices = [
        f"devices.{part}={json.dumps(device, ensure_ascii=False)}"
        for part in ("glasses", "mic", "speaker", "camera")
        if (device := getattr(args, part, None)) is not None
    ]
    file = args.config or paths.config
    return load_settings(file, [*args.set, *devices], required=args.config is not None)
