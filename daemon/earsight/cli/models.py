"""`earsight models`"""

import errno
import hashlib
import importlib
import logging
import os
import shutil
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from earsight.cli import options
from earsight.config.paths import Paths
from earsight.config.proxy import BadProxy, proxies_in_use
from earsight.problems import StartupError
from earsight.worker.models import Built, ModelSource, wanted

_LARGEST_MIB = 100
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
        if source.sha256:
            _fetch_from_modelscope(source, work / source.repository)
        else:
            _fetch(source.repository, source.files, work / source.repository, source.commit)
    build = importlib.import_module(model.builder).build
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
    with _fetching(repository):
        # With no network this fails at once, where a download would retry for half a minute.
        get_hf_file_metadata(hf_hub_url(repository, files[0], revision=commit))
        for name in files:
            hf_hub_download(repository, name, revision=commit, local_dir=folder)


def _fetch_from_modelscope(source: ModelSource, folder: Path) -> None:
    from huggingface_hub import get_session  # its client follows the proxy settings

    hub = os.environ.get("MODELSCOPE_ENDPOINT", "https://modelscope.cn")
    (name,) = source.files
    url = f"{hub}/models/{source.repository}/resolve/{source.commit}/{name}"
    with _fetching(source.repository):
        with get_session().stream("GET", url, follow_redirects=True, timeout=20) as response:
            content = b"".join(islice(response.raise_for_status().iter_bytes(2**20), _LARGEST_MIB))
        if hashlib.sha256(content).hexdigest() != source.sha256:
            raise ValueError("its SHA-256 is not the expected one")
        folder.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


@contextmanager
def _fetching(repository: str) -> Iterator[None]:
    try:
        proxies = " and ".join(proxy.variable for proxy in proxies_in_use())
    except BadProxy as error:
        raise StartupError(f"A proxy setting is not valid. {error}") from None
    try:
        yield
    except Exception as error:  # the hub's, its HTTP client's or the disk's
        cause = str(error.__cause__ or error).partition("\n")[0]
        fix = "With a network, run: earsight models"
        if isinstance(error, OSError) and error.errno in _DISK_ERRORS:
            fix = "Check the disk, and run: earsight models"
        elif proxies:
            fix = f"Check {proxies}. {fix}"
        raise StartupError(f"{repository} could not be fetched ({cause}). {fix}") from None
