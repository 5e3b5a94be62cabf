"""`earsight models`"""

import logging
import sys
from argparse import ArgumentParser, Namespace

from earsight.cli import options
from earsight.config.offline import OfflineSettings
from earsight.config.paths import Paths
from earsight.problems import StartupError
from earsight.worker.models import Model, wanted


def add_arguments(parser: ArgumentParser) -> None:
    options.add_settings(parser)
    parser.add_argument("--quiet", action="store_true", help="say nothing of what is there already")


def main(args: Namespace) -> None:
    settings = options.settings_from(args, Paths.from_environment())
    for model in wanted(settings):
        if not model.find(settings.offline):
            print(f"Fetching {model.repository}, for {model.purpose}", file=sys.stderr)
            _fetch(model, settings.offline)
        if not args.quiet:
            print(f"{model.purpose}: {model.find(settings.offline)}")


def _fetch(model: Model, settings: OfflineSettings) -> None:
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        # With no network this fails at once, where a download would retry for half a minute.
        get_hf_file_metadata(hf_hub_url(model.repository, model.files[0]))
        for name in model.files:
            hf_hub_download(model.repository, name, local_dir=model.own_folder(settings))
    except Exception as error:  # the hub's, its HTTP client's or the disk's
        cause = str(error.__cause__ or error).partition("\n")[0]
        fix = "With a network, run: earsight models"
        raise StartupError(f"{model.repository} could not be fetched ({cause}). {fix}") from None
