"""What Gemini Live refuses, written from its documentation and field reports.

It shares no table with the product, so that a mistake there is caught here.
"""

import re

INVALID = "Request contains an invalid argument."
VOICES = {"Aoede", "Charon", "Fenrir", "Kore", "Leda", "Orus", "Puck", "Zephyr"}
LEVELS = {"MINIMAL", "LOW", "MEDIUM", "HIGH"}

FOUR = "gemini-4-live"
LIVE_1 = "gemini-live-1"
THREE_EIGHT = "gemini-3.8-live"
EXTENDED = "gemini-3.8-live-extended-thinking"
THREE_ONE = "gemini-3.1-flash-live-preview"
TWO_FIVE = "gemini-2.5-flash-native-audio-preview-12-2025"
MODELS = (FOUR, LIVE_1, THREE_EIGHT, EXTENDED, THREE_ONE, TWO_FIVE)

_SETUP_KEYS = {
    "model", "generationConfig", "systemInstruction", "tools", "realtimeInputConfig",
    "sessionResumption", "contextWindowCompression", "inputAudioTranscription",
    "outputAudioTranscription", "historyConfig",
}  # fmt: skip
_SCHEMA_KEYS = {
    "type", "description", "properties", "required", "items", "enum", "nullable", "format",
    "minimum", "maximum", "minItems", "maxItems", "minLength", "maxLength", "anyOf", "title",
    "default", "pattern", "propertyOrdering",
}  # fmt: skip
_THEIRS = {"args", "response"}  # what is inside these belongs to the tool, not to the protocol


class Refusal(Exception):
    def __init__(self, reason, code=1007, why=""):
        super().__init__(f"{reason} {why}".strip())
        self.code, self.reason = code, reason


def require(condition, why, reason=INVALID, code=1007):
    if not condition:
        raise Refusal(reason, code, why)


def camel(value, names=False):
    """The service takes both spellings of each key, and the SDK mixes them."""
    if isinstance(value, list):
        return [camel(item) for item in value]
    if not isinstance(value, dict):
        return value
    if names:
        return {name: camel(item) for name, item in value.items()}
    return {
        re.sub(r"_(.)", lambda m: m[1].upper(), key): (
            item if key in _THEIRS else camel(item, names=key == "properties")
        )
        for key, item in value.items()
    }


def thinking_level(setup):
    return setup.get("generationConfig", {}).get("thinkingConfig", {}).get("thinkingLevel")


def thinks_in_background(model, setup):
    return model == EXTENDED or (model == FOUR and thinking_level(setup) not in (None, "MINIMAL"))


def declarations(setup):
    return [d for tool in setup.get("tools", []) for d in tool.get("functionDeclarations", [])]


def check_setup(model, setup):
    for key in setup.keys() - _SETUP_KEYS:
        raise Refusal(f"Invalid JSON payload received. Unknown name \"{key}\" at 'setup'")
    generation = setup.get("generationConfig", {})
    require(
        generation.get("responseModalities") == ["AUDIO"],
        "",
        "The requested combination of response modalities is not supported by the model.",
    )
    voice = generation.get("speechConfig", {}).get("voiceConfig", {}).get("prebuiltVoiceConfig", {})
    name = voice.get("voiceName", "Puck")
    reason = f"Requested voice api_name '{name}' is not available for model models/{model}"
    require(name in VOICES, "", reason)
    require(not generation.get("enableAffectiveDialog") or model == TWO_FIVE, "affective dialog")
    _check_thinking(model, generation.get("thinkingConfig", {}))
    for tool in setup.get("tools", []):
        require(tool.keys() <= {"functionDeclarations", "googleSearch"}, f"tool {list(tool)}")
    declared = declarations(setup)
    require(len({d["name"] for d in declared}) == len(declared) <= 512, "declarations")
    for declaration in declared:
        _check_declaration(model, setup, declaration)


def _check_thinking(model, thinking):
    allowed = {
        FOUR: {None, *LEVELS},
        THREE_ONE: {None, *LEVELS},
        EXTENDED: LEVELS - {"MINIMAL"},
        THREE_EIGHT: {None},
        TWO_FIVE: {None},
    }.get(model, {None, *LEVELS})
    require(thinking.get("thinkingLevel") in allowed, "", "Thinking level is not supported.")
    require("thinkingBudget" not in thinking or "2.5" in model, "thinking budget")


def _check_declaration(model, setup, declaration):
    require(re.fullmatch(r"[A-Za-z_][\w.:-]{0,127}", declaration["name"], re.ASCII), "tool name")
    behavior = declaration.get("behavior")
    unsupported = f"{behavior} is not supported for this model."
    require(not (behavior == "BLOCKING" and thinks_in_background(model, setup)), "", unsupported)
    require(not (behavior == "NON_BLOCKING" and model == THREE_ONE), "", unsupported)
    if "parameters" in declaration:
        _check_schema(declaration["parameters"])


def _check_schema(schema):
    for key in schema.keys() - _SCHEMA_KEYS:
        raise Refusal(f'Invalid JSON payload received. Unknown name "{key}"')
    require(schema.get("type") != "ARRAY" or "items" in schema, "an array without items")
    require(all(isinstance(value, str) for value in schema.get("enum", [])), "enum of non-strings")
    for name, inner in schema.get("properties", {}).items():
        require(re.fullmatch(r"\w{1,64}", name, re.ASCII), f"parameter name {name}")
        _check_schema(inner)
    for inner in [*schema.get("anyOf", []), *filter(None, [schema.get("items")])]:
        _check_schema(inner)


def check_function_response(model, setup, response):
    require(response.get("id") and response.get("name"), "a result needs its id and its name")
    require(isinstance(response.get("response"), dict), "a result needs a response")
    no_scheduling = thinks_in_background(model, setup) or model == THREE_ONE
    require(not (no_scheduling and "scheduling" in response), "scheduling")
    for part in response.get("parts", []):
        kinds = ("image/png", "image/jpeg", "image/webp", "text/plain")
        require(part["inlineData"]["mimeType"] in kinds, "the type of a result's part")
