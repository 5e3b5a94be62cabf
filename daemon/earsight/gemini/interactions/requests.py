"""A request as the API wants it. It encodes media, so call it on a thread."""

import base64
import json
from collections.abc import Mapping
from typing import Any

from earsight.config.settings import Settings
from earsight.config.tasks import Purpose, TaskSettings
from earsight.gemini.interactions import InteractionRequest, Json, Media
from earsight.gemini.search import CANNOT_SEARCH
from earsight.types import Call, Declaration, Image, Result

_BACKGROUND: Json = {"background": True}
# Google does not say that media models can work in the background. A stream names its id at once,
# and outlasts the minute after which a plain request is closed.
_STREAMED: Json = {"stream": True}
_UNSTORED: Json = {"store": False, "stream": True, "generation_config": {"thinking_level": "low"}}

_OPTIONS: Mapping[Purpose, Json] = {
    "think": _BACKGROUND | {"generation_config": {"thinking_summaries": "auto"}},
    "research": _BACKGROUND
    | {"agent_config": {"type": "deep-research", "thinking_summaries": "auto"}},
    "agent": _BACKGROUND,
    "image": _STREAMED | {"response_format": {"type": "image"}},
    "music": _STREAMED | {"response_format": {"type": "audio"}},
    "answer": _UNSTORED,
    "read": _UNSTORED,
    "watch": _UNSTORED,
    "summary": _UNSTORED,
}


def wants_search(request: InteractionRequest) -> bool:
    """Research names it only in a list of tools, which replaces the agent's own."""
    return request.purpose in ("think", "answer") or (
        request.purpose == "research" and bool(request.servers)
    )


def model_of(request: InteractionRequest, settings: Settings) -> str:
    return request.agent or getattr(settings.tasks.models, request.purpose)


def body_of(request: InteractionRequest, settings: Settings, *, search: bool) -> Json:
    purpose, instruction = request.purpose, request.instruction
    if instruction and wants_search(request) and not search:
        instruction += f"\n{CANNOT_SEARCH}"
    model_key = "agent" if purpose in ("research", "agent") else "model"
    body = _OPTIONS[purpose] | {
        model_key: model_of(request, settings),
        "system_instruction": instruction,
        "input": _input(request, _resolution(purpose, settings)),
        "previous_interaction_id": request.previous,
        "continuation_token": request.continuation,
        "tools": _tools(request, settings, search),
    }
    if request.schema:
        json_text = {"type": "text", "mime_type": "application/json"}
        body["response_format"] = json_text | {"schema": request.schema}
    if purpose == "agent":
        tokens = str(settings.tasks.agent_tokens)
        body["agent_config"] = {"type": "antigravity", "max_total_tokens": tokens}
        body["environment"] = request.environment or _environment(request.mounts, settings.tasks)
    return {key: value for key, value in body.items() if value not in ("", [])}


def _resolution(purpose: Purpose, settings: Settings) -> str | None:
    """Left unsaid, a picture costs four times what a frame does on Live."""
    if purpose == "watch":
        return "low" if settings.camera.resolution == "default" else settings.camera.resolution
    return "ultra_high" if purpose == "read" else None


def _input(request: InteractionRequest, resolution: str | None) -> list[Json]:
    if request.results:
        return [_function_result(call, result) for call, result in request.results]
    content = [_media(each) for each in request.media]
    if resolution:
        content = [picture | {"resolution": resolution} for picture in content]
    if request.video:
        content.append({"type": "video", "uri": request.video})
    if request.text:
        content.append({"type": "text", "text": request.text})
    return [{"type": "user_input", "content": content}] if content else []


def _function_result(call: Call, result: Result) -> Json:
    text = {"type": "text", "text": json.dumps(result.response, ensure_ascii=False)}
    return {
        "type": "function_result",
        "call_id": call.id,
        "name": call.name,
        "result": [text, *map(_media, result.images)],
        "is_error": "error" in result.response,
    }


def _media(media: Media | Image) -> Json:
    kind = media.mime_type.partition("/")[0]
    return {"type": kind, "mime_type": media.mime_type, "data": _base64(media.data)}


def _tools(request: InteractionRequest, settings: Settings, search: bool) -> list[Json]:
    thinks = request.purpose == "think"
    researches = request.purpose == "research" and bool(request.servers)
    built_in = {
        "google_search": search,
        "code_execution": thinks or researches,
        "url_context": (thinks and request.web) or researches,
    }
    tools: list[Json] = [{"type": name} for name, wanted in built_in.items() if wanted]
    for name in request.servers:
        server = settings.tasks.mcp[name]
        headers = {key: value.get_secret_value() for key, value in server.headers.items()}
        url = server.url.get_secret_value()
        tools.append({"type": "mcp_server", "name": name, "url": url, "headers": headers})
    return [*tools, *map(_function, request.functions)]


def _function(declared: Declaration) -> Json:
    parameters = _json_schema(declared.parameters or {"type": "OBJECT", "properties": {}})
    named = {"type": "function", "name": declared.name, "description": declared.description}
    return named | {"parameters": parameters}


def _json_schema(schema: Mapping[str, Any]) -> Json:
    """Live writes the names of types in capitals."""
    converted = {**schema, "type": schema["type"].lower()}
    if "items" in schema:
        converted["items"] = _json_schema(schema["items"])
    if "properties" in schema:
        converted["properties"] = {k: _json_schema(v) for k, v in schema["properties"].items()}
    return converted


def _environment(mounts: Mapping[str, bytes], settings: TaskSettings) -> Json:
    """Left unsaid, the network would be open."""
    allowed = [{"domain": domain} for domain in settings.agent_hosts]
    environment = {"type": "remote", "network": {"allowlist": allowed} if allowed else "disabled"}
    sources = [
        {"type": "inline", "target": path, "encoding": "base64", "content": _base64(content)}
        for path, content in mounts.items()
    ]
    return environment | {"sources": sources} if sources else environment


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()
