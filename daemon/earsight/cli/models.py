"""`earsight models`"""

import asyncio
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

from earsight.audio import piper_voices
from earsight.audio.tts import clauses
from earsight.cli import options
from earsight.config.paths import Paths
from earsight.config.proxy import BadProxy, proxies_in_use
from earsight.config.settings import OfflineSettings
from earsight.events import Bus
from earsight.problems import StartupError
from earsight.worker.models import Built, LocalModel, ModelSource, piper_voice, wanted
from earsight.worker.process import Worker, WorkerError

_LARGEST_MIB = 100
_DISK_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EACCES, errno.EIO)


def add_arguments(parser: ArgumentParser) -> None:
    options.add_settings(parser)
    parser.add_argument("--quiet", action="store_true", help="say nothing of what is there already")
    parser.add_argument(
        "--needs-piper",
        action="store_true",
        help="fetch nothing, and print yes if the neural voice's engine should be installed",
    )


def main(args: Namespace) -> None:
    settings = options.settings_from(args, Paths.from_environment())
    voices, has_engine = piper_voices.voices_wanted(settings), piper_voices.engine_installed()
    if args.needs_piper:
        print("yes" if voices and not has_engine else "no")
        return
    try:
        for model in wanted(settings):
            _install(model, settings.offline, quiet=args.quiet)
    finally:
        for voice in voices:
            if has_engine or voice == settings.offline.piper_voice:
                folder = _install(model := piper_voice(voice), settings.offline, quiet=args.quiet)
                if folder and has_engine:
                    asyncio.run(_make_phrases(folder / model.files[0]))


def _install(model: LocalModel, settings: OfflineSettings, *, quiet: bool) -> Path | None:
    if not model.find(settings):
        print(f"Fetching the model for {model.purpose}", file=sys.stderr)
        if isinstance(model, Built):
            _build(model, model.folder(settings))
        else:
            _fetch(model.repository, model.files, model.own_folder(settings))
    if not quiet:
        print(f"{model.purpose}: {model.find(settings)}")
    return model.find(settings)


async def _make_phrases(model: Path) -> None:
    fixed = {
        each for message in piper_voices.fixed_phrases(model.stem) for each in clauses(message)
    }
    if missing := [each for each in fixed if not piper_voices.phrase_file(model, each).exists()]:
        print(f"Making the fixed phrases of {model.stem}", file=sys.stderr)
    try:
        async with Worker.open(Bus()) as worker:
            for phrase in missing:
                await worker.run(piper_voices.make_phrase, model, phrase)
    except WorkerError as error:
        fix = error.fix(model.parent)
        raise StartupError(f"The voice {model.stem} cannot speak. {fix}") from None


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
