"""Writes down other people's speech, with the built-in model or the Whisper of `notes_model`."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any

from earsight.config.settings import OfflineSettings
from earsight.i18n import msg
from earsight.problems import Problems
from earsight.speech import recognizer
from earsight.types import ToolError
from earsight.worker.model_cache import ROOM_MIB, cached_model, onnx_options
from earsight.worker.models import RECOGNITION, whisper
from earsight.worker.process import Worker


class Transcriber:
    def __init__(self, settings: OfflineSettings, worker: Worker, problems: Problems) -> None:
        self._settings = settings
        self._worker = worker
        self._problems = problems

    def folder(self) -> Path:
        """The model's, or a `ToolError` that says why there is none."""
        name = self._settings.notes_model
        if not (name or self._settings.recognition):
            raise ToolError(msg("Notes need speech recognition, which the settings turn off."))
        if name and not find_spec("onnx_asr"):
            raise ToolError(msg("The model for notes needs the extra named whisper."))
        model = whisper(name) if name else RECOGNITION
        if not (folder := model.require(self._settings, self._problems)):
            raise ToolError(msg("The model for notes is missing. Run: earsight models"))
        return folder

    async def transcribe(self, audio: bytes) -> str:
        """Of up to 15 s of 16 kHz PCM. Empty for noise. Raises `ToolError` or `WorkerError`."""
        job = _with_whisper if self._settings.notes_model else recognizer.transcribe
        return await self._worker.run(job, self.folder(), audio)


# The rest runs in the worker.


@cached_model(mib=ROOM_MIB)
def _load_whisper(folder: Path) -> Any:
    import onnx_asr

    return onnx_asr.load_model(
        "whisper",
        folder,
        quantization="quantized",
        sess_options=onnx_options(),
        providers=["CPUExecutionProvider"],
    )


def _with_whisper(folder: Path, audio: bytes) -> str:
    """It finds the language of each utterance."""
    samples = recognizer.speech_in(audio)
    return "" if samples is None else str(_load_whisper(folder).recognize(samples)).strip()
