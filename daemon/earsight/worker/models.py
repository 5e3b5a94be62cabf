"""Every model, and where it is kept. Only `earsight models` downloads one."""

import os
from dataclasses import dataclass
from pathlib import Path

from earsight.config.settings import OfflineSettings, Settings
from earsight.i18n import msg
from earsight.problems import Problems


@dataclass(frozen=True)
class LocalModel:
    part: str
    """Its name among the problems of the status."""
    purpose: str
    repository: str
    """On the Hugging Face hub."""
    files: tuple[str, ...]

    def own_folder(self, settings: OfflineSettings) -> Path | None:
        """Its place in the folder that the user named."""
        root = settings.models_folder
        return root and root / self.repository.partition("/")[2]

    def folder(self, settings: OfflineSettings) -> Path | None:
        return self.own_folder(settings) or _snapshot(self.repository)

    def find(self, settings: OfflineSettings) -> Path | None:
        """The folder that holds all of its files."""
        folder = self.folder(settings)
        present = folder and all(os.access(folder / name, os.R_OK) for name in self.files)
        return folder if present else None

    def require(self, settings: OfflineSettings, problems: Problems) -> Path | None:
        """As `find`, and the status says so for as long as it is missing."""
        if folder := self.find(settings):
            problems.clear(self.part)
        else:
            message = msg("The model for {purpose} is missing.", purpose=self.purpose)
            problems.report(self.part, message, "With a network, run: earsight models")
        return folder


@dataclass(frozen=True)
class ModelSource:
    repository: str
    commit: str
    files: tuple[str, ...]
    sha256: str | None = None
    """Of its one file, if it is on ModelScope and not on the Hugging Face hub."""


@dataclass(frozen=True)
class Built(LocalModel):
    """It is made on the device, from files on the hub. Its `repository` is only a name."""

    sources: tuple[ModelSource, ...]
    builder: str = "earsight.speech.build"
    """The module whose `build` makes it."""

    def folder(self, settings: OfflineSettings) -> Path:
        return self.own_folder(settings) or _hub_home() / "assets" / self.repository


RECOGNITION = Built(
    "recognition",
    msg("recognising speech on the device"),
    "earsight/recogniser-1",  # a new number has it built again
    tuple(
        f"{model}/{name}"
        for model in ("moonshine", "whisper")
        for name in (
            "encoder.onnx",
            "encoder.data",
            "decoder.onnx",
            "decoder.data",
            "embeddings.data",
            "pieces.json",
        )
    ),
    (
        ModelSource(
            "onnx-community/moonshine-base-ONNX",
            "b1e9b6aae3c3c7298f10c3798393fdf38e8fbbad",
            (
                "onnx/encoder_model_quantized.onnx",
                "onnx/decoder_model_merged_quantized.onnx",
                "tokenizer.json",
            ),
        ),
        ModelSource(
            "openai/whisper-base.en",
            "911407f4214e0e1d82085af863093ec0b66f9cd6",
            ("model.safetensors", "tokenizer.json"),
        ),
    ),
)


SPEAKER = Built(
    "speakers",
    msg("telling voices apart"),
    "earsight/campplus-1",
    ("model.onnx",),
    (
        ModelSource(
            "iic/speech_campplus_sv_zh_en_16k-common_advanced",
            "v1.0.0",
            ("campplus_cn_en_common.pt",),
            "92f29b94e6948786a26778c9e302525d185bb08c8b9f5252ed98776902840199",
        ),
    ),
    "earsight.worker.campplus",
)


MEANING = LocalModel(
    "recall",
    msg("recalling by meaning"),
    "Xenova/all-MiniLM-L6-v2",
    ("onnx/model_quantized.onnx", "tokenizer.json"),
)


def piper_voice(name: str) -> LocalModel:
    locale, speaker, quality = name.split("-")
    path = f"{locale.partition('_')[0]}/{locale}/{speaker}/{quality}/{name}.onnx"
    return LocalModel(
        "piper", msg("the voice {name}", name=name), "rhasspy/piper-voices", (path, f"{path}.json")
    )


def whisper(name: str) -> LocalModel:
    graphs = "onnx/encoder_model_quantized.onnx", "onnx/decoder_model_merged_quantized.onnx"
    files = *graphs, "config.json", "vocab.json", "added_tokens.json"
    return LocalModel("whisper", msg("notes"), f"onnx-community/{name}", files)


def wanted(settings: Settings) -> list[LocalModel]:
    """The models that these settings call for, one to a row. Voices also depend on the host."""
    offline = settings.offline
    rows = [
        RECOGNITION if offline.recognition else None,
        MEANING if settings.memory.by_meaning else None,
        whisper(offline.notes_model) if offline.notes_model else None,
        # Last, since it comes from another hub, whose failure must not hold up the rest.
        SPEAKER if offline.recognition and settings.listen.speakers != "any" else None,
    ]
    return [model for model in rows if model]


def _hub_home() -> Path:
    caches = os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    return Path(os.environ.get("HF_HOME") or f"{caches}/huggingface").expanduser()


def _snapshot(repository: str) -> Path | None:
    """Reads the hub's documented cache layout, since its client is too large for the daemon."""
    hub = Path(os.environ.get("HF_HUB_CACHE") or _hub_home() / "hub").expanduser()
    folder = hub / f"models--{repository.replace('/', '--')}"
    try:
        return folder / "snapshots" / (folder / "refs/main").read_text().strip()
    except OSError:
        return None
