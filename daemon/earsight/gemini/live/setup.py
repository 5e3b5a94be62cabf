"""The first message of a Live connection, holding only what the model accepts."""

from typing import Any

from google.genai import types

from earsight.config.settings import Settings
from earsight.config.tools import ToolSettings
from earsight.gemini.live import Setup
from earsight.gemini.models import LiveModel
from earsight.gemini.search import CANNOT_SEARCH
from earsight.types import Declaration

# Conversations are cycled long before this. It lifts the two-minute limit on video sessions.
_COMPRESSION = {"trigger_tokens": 25_000, "sliding_window": {"target_tokens": 8_000}}
_PLAIN_TOOL = ToolSettings()


def connect_config(
    setup: Setup, model: LiveModel, settings: Settings, *, search: bool
) -> types.LiveConnectConfig:
    config: dict[str, Any] = {
        "response_modalities": ["AUDIO"],
        "system_instruction": setup.instruction
        if search or setup.interpreting
        else f"{setup.instruction}\n{CANNOT_SEARCH}",
        "tools": _tools(setup, model, settings, search),
        "input_audio_transcription": {},
        "output_audio_transcription": {},
        "context_window_compression": _COMPRESSION,
        "session_resumption": {"handle": setup.handle},
        "realtime_input_config": _turn_taking(setup, settings),
    }
    if voice := settings.gemini.voice:
        config["speech_config"] = {"voice_config": {"prebuilt_voice_config": {"voice_name": voice}}}
    if settings.camera.resolution != "default":
        config["media_resolution"] = f"MEDIA_RESOLUTION_{settings.camera.resolution.upper()}"
    if model.thinking:
        config["thinking_config"] = {"thinking_level": model.thinking.upper()}
    elif model.thinking_budget is not None:
        config["thinking_config"] = {"thinking_budget": model.thinking_budget}
    return types.LiveConnectConfig.model_validate(config)


def tool_settings(name: str, settings: Settings) -> ToolSettings:
    return settings.tools.get(name, _PLAIN_TOOL)


def _tools(
    setup: Setup, model: LiveModel, settings: Settings, search: bool
) -> list[dict[str, Any]]:
    tools: list[dict[str, Any]] = [{"google_search": {}}] if search else []
    if declared := [_declare(tool, model, settings) for tool in setup.tools]:
        tools.append({"function_declarations": declared})
    return tools


def _declare(tool: Declaration, model: LiveModel, settings: Settings) -> dict[str, Any]:
    declared = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
    if model.takes_behavior:
        blocks = tool_settings(tool.name, settings).behavior == "blocking"
        declared["behavior"] = "BLOCKING" if blocks else "NON_BLOCKING"
    return declared


def _turn_taking(setup: Setup, settings: Settings) -> dict[str, Any]:
    if not setup.server_turns:
        return {"automatic_activity_detection": {"disabled": True}}
    server = settings.listen.server
    detection = {
        "start_of_speech_sensitivity": f"START_SENSITIVITY_{server.start_sensitivity.upper()}",
        "end_of_speech_sensitivity": f"END_SENSITIVITY_{server.end_sensitivity.upper()}",
        "prefix_padding_ms": server.padding_ms,
        "silence_duration_ms": settings.listen.server_silence_ms,
    }
    # A frame goes ahead of the speech, and some models would by default leave it out of the turn.
    return {"automatic_activity_detection": detection, "turn_coverage": "TURN_INCLUDES_ALL_INPUT"}
