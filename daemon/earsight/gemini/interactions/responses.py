"""What comes back, whole or as a stream. Steps and fields that are not known here are passed by."""

import base64
import json
from collections.abc import Iterator

from earsight.events import Source
from earsight.gemini.interactions import Interaction, InteractionStatus, Json, Media
from earsight.text import well_formed
from earsight.types import Call
from earsight_drivers.types import as_wav

_PHASES = {
    "requires_action": InteractionStatus.CALLING,
    "requires_continuation": InteractionStatus.PAUSED,
    "completed": InteractionStatus.DONE,
    "incomplete": InteractionStatus.CAPPED,
    "budget_exceeded": InteractionStatus.CAPPED,
    "failed": InteractionStatus.FAILED,
    "cancelled": InteractionStatus.CANCELLED,
}
"""Any other status counts as work, so that it is watched until its deadline."""


class Assembly:
    """Folds the events of a stream into the body that a plain request would have given."""

    def __init__(self) -> None:
        self._steps: dict[int, Json] = {}
        self.body: Json = {"status": "in_progress"}

    def add(self, event: Json) -> None:
        match event.get("event_type"):
            case "interaction.created" | "interaction.completed":
                self.body |= event["interaction"]
            case "interaction.status_update":
                self.body |= {key: event[key] for key in ("status", "usage") if event.get(key)}
            case "step.start":
                self._steps[event["index"]] = {"content": [], "summary": []} | event["step"]
            case "step.delta":
                _extend(self._steps[event["index"]], event["delta"])
            case "error":
                self.body |= {"status": "failed", "errors": [event.get("error") or {}]}
        if self._steps:  # else those that the last event may hold
            self.body["steps"] = list(self._steps.values())


def interaction_in(body: Json) -> Interaction:
    """It decodes media, so call it on a thread."""
    body = well_formed(body)
    phase = _PHASES.get(body["status"], InteractionStatus.WORKING)
    steps = body.get("steps") or []
    # A reply may repeat the turns that led to it.
    asked = max((i for i, step in enumerate(steps) if step.get("type") == "user_input"), default=-1)
    steps = steps[asked + 1 :]
    outputs = _of_type(steps, "model_output")
    content = [part for output in outputs for part in output.get("content") or []]
    texts = (_text(output.get("content")) for output in outputs)
    thoughts = [part for step in _of_type(steps, "thought") for part in step.get("summary") or []]
    errors = [
        *(body.get("errors") or []),
        *(each["error"] for each in outputs if each.get("error")),
    ]
    return Interaction(
        body.get("id") or "",
        phase,
        text="\n\n".join(filter(None, texts)),
        sources=_sources(content),
        media=[_media(part) for part in _of_type(content, "image", "audio") if part.get("data")],
        calls=list(_open_calls(steps)) if phase is InteractionStatus.CALLING else [],
        progress=_text(thoughts[-1:]),
        error="; ".join(str(each.get("message") or each.get("code", "")) for each in errors)[:500],
        environment=body.get("environment_id") or "",
        continuation=body.get("continuation_token") or "",
    )


def _extend(step: Json, delta: Json) -> None:
    match delta.get("type"):
        case "text" | "image":
            step["content"].append(delta)
        case "text_annotation" | "text_annotation_delta":
            step["content"].append(delta | {"type": "text"})
        case "audio":
            if audio := next((each for each in step["content"] if each["type"] == "audio"), None):
                audio.setdefault("more_data", []).append(delta.get("data", ""))
            else:
                step["content"].append(delta)
        case "thought_summary":
            step["summary"].append(delta["content"])
        case "arguments_delta":
            step["arguments_text"] = step.get("arguments_text", "") + delta.get("arguments", "")
        case "google_search_call":
            step["arguments"] = delta.get("arguments")


def _of_type(items: list[Json], *types: str) -> list[Json]:
    return [item for item in items if item.get("type") in types]


def _text(content: list[Json] | None) -> str:
    return "".join(part.get("text") or "" for part in _of_type(content or [], "text"))


def _sources(content: list[Json]) -> list[Source]:
    notes = [note for part in content for note in part.get("annotations") or []]
    cited = (
        Source(c.get("title") or "", c.get("url") or "") for c in _of_type(notes, "url_citation")
    )
    return [source for source in dict.fromkeys(cited) if source.url]


def _media(part: Json) -> Media:
    data = b"".join(map(base64.b64decode, [part["data"], *part.get("more_data", [])]))
    mime_type = (part.get("mime_type") or part["type"]).partition(";")[0].lower()
    if mime_type == "audio/l16":
        wav = as_wav(data, part.get("sample_rate") or 24_000, part.get("channels") or 1)
        return Media(wav, "audio/wav")
    return Media(data, mime_type)


def _open_calls(steps: list[Json]) -> Iterator[Call]:
    """An agent lists the calls that it has answered itself, too."""
    unanswered: dict[str, Json] = {}
    for step in _of_type(steps, "function_call", "function_result"):
        if step["type"] == "function_call":
            unanswered[step["id"]] = step
        else:
            unanswered.pop(step["call_id"], None)
    for step in unanswered.values():
        streamed = step.get("arguments_text")
        arguments = json.loads(streamed) if streamed else step.get("arguments")
        yield Call(step["id"], step["name"], arguments or {})
