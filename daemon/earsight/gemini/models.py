"""What each Live model accepts, how it misbehaves, and what it costs."""

from dataclasses import dataclass, replace

from earsight.config.settings import ThinkingLevel
from earsight.problems import StartupError


@dataclass(frozen=True)
class Prices:
    """US dollars for a million tokens."""

    text_in: float = 0.75
    audio_in: float = 3.0
    image_in: float = 1.0
    text_out: float = 4.5
    audio_out: float = 12.0


@dataclass(frozen=True)
class LiveModel:
    """The defaults are the cautious row: send nothing optional, and rely on nothing."""

    thinking_levels: tuple[ThinkingLevel, ...] = ()
    thinking: ThinkingLevel | None = None
    thinking_budget: int | None = None
    thinks_in_background: bool = False
    """It speaks a filler and reasons on. Its calls never block, and it refuses to be told to."""
    takes_behavior: bool = False
    """A tool can be declared BLOCKING or NON_BLOCKING, and a result can be scheduled."""
    always_blocks: bool = False
    sees_tool_images: bool = False
    ends_turn_on_stream_end: bool = False
    prices: Prices = Prices()


CAUTIOUS = LiveModel(prices=Prices(image_in=3.0))

_EVERY_LEVEL: tuple[ThinkingLevel, ...] = ("minimal", "low", "medium", "high")

# The first row whose key is part of the id wins, so that dated and Vertex ids find theirs.
MODELS = {
    "gemini-4-live": LiveModel(
        thinking_levels=_EVERY_LEVEL, takes_behavior=True, sees_tool_images=True
    ),
    "gemini-live-1": LiveModel(),
    "gemini-3.8-live-extended-thinking": LiveModel(
        thinking_levels=("low", "medium", "high"),
        thinking="low",
        thinks_in_background=True,
        sees_tool_images=True,
    ),
    "gemini-3.8-live": LiveModel(takes_behavior=True, sees_tool_images=True),
    "gemini-3.1-flash-live": LiveModel(
        thinking_levels=_EVERY_LEVEL,
        always_blocks=True,
        sees_tool_images=True,
        ends_turn_on_stream_end=True,
    ),
    "2.5-flash-native-audio": LiveModel(
        thinking_budget=0,
        takes_behavior=True,
        prices=Prices(text_in=0.5, image_in=3.0, text_out=2.0),
    ),
}


def model_for(model_id: str, thinking: ThinkingLevel | None) -> LiveModel:
    """The model's row, as it behaves at this thinking level."""
    model = next((row for key, row in MODELS.items() if f"{key}-" in f"{model_id}-"), CAUTIOUS)
    if thinking is None:
        return model
    if thinking not in model.thinking_levels:
        accepted = ", ".join(model.thinking_levels) or "no thinking level"
        raise StartupError(f"gemini.thinking: {model_id} takes {accepted}, not {thinking!r}")
    if model.takes_behavior and thinking != "minimal":
        model = replace(model, takes_behavior=False, thinks_in_background=True)
    return replace(model, thinking=thinking)
