"""schemathesis, on a daemon whose only Gemini is the fake."""

import asyncio

import schemathesis
from hypothesis import HealthCheck, Phase, given, settings, strategies
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance

from tests.fakes.live import calls, says
from tests.support.api import LOOPBACK_HTTPS

EXAMPLES = 6
SLOW = ("/v1/events", "/v1/devices/trial")
"""Neither takes any input."""
LAST = ("/v1/gestures", "/v1/privacy")
"""After these, a question may have to wait for minutes, or be refused."""


def fuzz(operation, url, headers):
    modes = [operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode]

    @settings(max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=HealthCheck)
    @given(strategies.one_of(modes))
    def holds(case):
        checks = [not_a_server_error, response_schema_conformance]
        case.call_and_validate(url, headers=headers, checks=checks, timeout=60)

    holds()


async def test_no_request_fails_the_daemon_and_each_answer_is_as_described(wear, gemini):
    gemini.script.append(calls("set_timer", {"seconds": 600, "label": "tea"}))
    gemini.otherwise = says("Yes.", 0.02)
    async with wear(*LOOPBACK_HTTPS, "listen.mode=push", "memory.by_meaning=false") as wearer:
        await wearer.type("So that the listings hold something.")
        async with wearer.http.get("/openapi.json", headers={"Authorization": ""}) as response:
            schema = schemathesis.openapi.from_dict(await response.json())
        schema.validate()
        operations = [each.ok() for each in schema.get_all_operations()]
        assert {"/v1/ask", "/v1/config", "/v1/history"} <= {each.path for each in operations}
        for operation in sorted(operations, key=lambda each: each.path in LAST):
            if operation.path not in SLOW:
                await asyncio.to_thread(fuzz, operation, wearer.url, dict(wearer.http.headers))
        assert await wearer.get("/healthz") == {"ok": True}
