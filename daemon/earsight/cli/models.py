"""`earsight models`"""

import errno
import logging
import shutil
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path

from earsight.cli import options
from earsight.config.paths import Paths
from earsight.config.proxy import BadProxy, proxies_in_use
from earsight.problems import StartupError
from earsight.worker.models import Built, wanted

_DISK_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EACCES, errno.EIO)


def add_arguments(parser: ArgumentParser) -> None:
    options.add_settings(parser)
    parser.add_argument("--quiet", action="store_true", help="say nothing of what is there already")


def main(args: Namespace) -> None:
    settings = options.settings_from(args, Paths.from_environment())
    for model in wanted(settings):
        if not model.find(settings.offline):
            print(f"Fetching the model for {model.purpose}", file=sys.stderr)
            if isinstance(model, Built):
                _build(model, model.folder(settings.offline))
            else:
                _fetch(model.repository, model.files, model.own_folder(settings.offline))
        if not args.quiet:
            print(f"{model.purpose}: {model.find(settings.offline)}")


def _build(model: Built, folder: Path) -> None:
    """The folder appears only when it is whole. If this is cut short, the downloads are kept."""
    work = folder.with_suffix(".part")
    for source in model.sources:
        _fetch(source.repository, source.files, work / source.repository, source.commit)
    from earsight.speech.build import build

    try:
        shutil.rmtree(work / "built", ignore_errors=True)
        build(work / "built", *(work / source.repository for source in model.sources))
        shutil.rmtree(folder, ignore_errors=True)
        (work / "built").rename(folder)
        shutil.rmtree(work)
    except Exception as error:  # the disk's, or any library's that meets a damaged file
        fix = f"Check that the disk has room, delete {work}, and run: earsight models"
        raise StartupError(f"{folder} could not be built ({error}). {fix}") from None


def _fetch(
    repository: str, files: Sequence[str], folder: Path | None, commit: str | None = None
) -> None:
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        proxies = " and ".join(proxy.variable for proxy in proxies_in_use())
    except BadProxy as error:
        raise StartupError(f"A proxy setting is not valid. {error}") from None
    try:
        # With no network this fails at once, where a download would retry for half a minute.
        get_hf_file_metadata(hf_hub_url(repository, files[0], revision=commit))
        for name in files:
            hf_hub_download(repository, name, revision=commit, local_dir=folder)
    except Exception as error:  # the hub's, its HTTP client's or the disk's
        cause = str(error.__cause__ or error).partition("\n")[0]
        fix = "With a network, run: earsight models"
        if isinstance(error, OSError) and error.errno in _DISK_ERRORS:
            fix = "Check the disk, and run: earsight models"
        elif proxies:
            fix = f"Check {proxies}. {fix}"
        raise StartupError(f"{repository} could not be fetched ({cause}). {fix}") from None
