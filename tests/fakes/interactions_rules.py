"""What the Interactions API refuses, from its documentation and the SDK's types."""

import base64

BACKGROUND_MODELS = {"gemini-3.8-flash", "gemini-3.1-pro-preview"}
MODELS = {*BACKGROUND_MODELS, "gemini-3.5-flash-lite", "gemini-nano-banana-2.1", "lyria-3.5"}
RESEARCH, ANTIGRAVITY = "deep-research-preview-04-2026", "antigravity-preview-09-2026"

_SHARED = """input background stream store system_instruction tools previous_interaction_id
    continuation_token response_format"""
_MAGIC = {"image/jpeg": b"\xff\xd8", "image/png": b"\x89PNG", "audio/wav": b"RIFF"}
_TOOLS = {
    "google_search": "",
    "url_context": "",
    "code_execution": "",
    "function": "name description parameters",
    "mcp_server": "name url headers",
}


class Invalid(Exception):
    pass


def require(condition, why):
    if not condition:
        raise Invalid(why)


def only(value, names):
    require(not (unknown := value.keys() - set(names.split())), f"unknown fields {unknown}")


def check_create(body):
    own = "model generation_config" if "model" in body else "agent agent_config environment"
    only(body, f"{_SHARED} {own}")
    require(bool(body.get("input")) != ("continuation_token" in body), "input or a continuation")
    if body.get("store") is False:
        require(not body.keys() & {"background", "previous_interaction_id"}, "needs store")
    if body.get("background") and "model" in body:
        require(body["model"] in BACKGROUND_MODELS, "does not support background interactions")
    only(body.get("generation_config", {}), "thinking_level thinking_summaries")
    only(body.get("response_format", {}), "type mime_type schema")
    for step in body.get("input", []):
        _check_step(step)
    for tool in body.get("tools", []):
        only(tool, f"type {_TOOLS[tool['type']]}")
        if tool["type"] == "function":
            _check_schema(tool["parameters"])
    if "agent" in body:
        _check_agent(body)


def _check_step(step):
    if step["type"] == "function_result":
        only(step, "type call_id name result is_error")
    else:
        require(step["type"] == "user_input", "a step that a client cannot send")
    for part in step.get("content") or step["result"]:
        if part["type"] == "text":
            require(part["text"], "empty text")
        elif "uri" not in part:
            only(part, "type mime_type data resolution")
            data = base64.b64decode(part["data"], validate=True)
            require(data.startswith(_MAGIC[part["mime_type"]]), "media that is not its type")


def _check_schema(schema):
    require(schema["type"].islower(), "not JSON Schema")
    for inner in filter(None, [schema.get("items"), *schema.get("properties", {}).values()]):
        _check_schema(inner)


def _check_agent(body):
    require("response_format" not in body, "agents have no structured output")
    if body["agent"] == RESEARCH:
        require(body.get("background"), "Deep Research needs background")
        require(all(t["type"] != "function" for t in body.get("tools", [])), "own functions")
        require(body["agent_config"]["type"] == "deep-research", "the wrong agent_config")
        return
    require(environment := body.get("environment"), "an agent needs an environment")
    if isinstance(environment, dict):
        only(environment, "type sources network")
        sizes = [len(source["content"]) for source in environment.get("sources", [])]
        require(max(sizes, default=0) <= 2**20 and sum(sizes) <= 2**21, "sources over the limit")
