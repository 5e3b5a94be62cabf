"""How connecting fails, through the SDK, with reasons that Google has been reported to give."""

import pytest

from earsight.config.settings import Settings
from earsight.gemini.live import Cause, LiveError, Setup
from earsight.gemini.live.client import GeminiLive

pytestmark = pytest.mark.fast_clock

TRACED = "Request trace id: 0123456789abcdef, [ORIGINAL ERROR] generic::"
CLOSES = [
    (1007, "API key expired. Please renew the API key.", Cause.FATAL, "API key"),
    (1007, f"{TRACED}failed_precondition: User location is not supported", Cause.FATAL, "region"),
    (1007, "Request contains an invalid argument.", Cause.REJECTED, "rejected"),
    (1008, "Publisher Model `projects/p/locations/l/publishers/google/mo", Cause.FATAL, "model"),
    (1008, "Your project has been denied access.", Cause.FATAL, "access"),
    (1008, "The operation was aborted.", Cause.DROPPED, "dropping"),
    (1011, f"{TRACED}resource_exhausted: RESOURCE_EXHAUSTED: Maximum", Cause.SPENT, "quota"),
    (1011, "Your prepayment credits are depleted.", Cause.FATAL, "credit"),
    (1011, "Your project has exceeded its monthly spending cap.", Cause.FATAL, "cap"),
    (1011, "new_session_expire_time deadline exceeded", Cause.DROPPED, "token"),
    (1011, "Internal error for auth_tokens/secret", Cause.DROPPED, "dropping"),
]


async def connect_fault(service):
    with pytest.raises(LiveError) as raised:
        async with service.connect(Setup("Hello.", [], False)):
            pass
    return raised.value


async def test_each_close_has_its_cause_and_its_words(gemini):
    service = GeminiLive(Settings())
    for code, reason, cause, word in CLOSES:
        gemini.on_setup.append(lambda ws, close=(code, reason): ws.close(*close))
        fault = await connect_fault(service)
        assert (fault.cause, word in fault.message) == (cause, True), reason
        assert "secret" not in fault.fix


async def test_a_refused_upgrade_is_waited_out_unless_it_is_about_the_key(gemini):
    service = GeminiLive(Settings())
    gemini.upgrade_statuses.extend([401, 403, 429, 503])
    causes = [(await connect_fault(service)).cause for _ in range(4)]
    assert causes == [Cause.FATAL, Cause.FATAL, Cause.OFFLINE, Cause.OFFLINE]


async def test_only_setup_complete_opens_a_connection(gemini):
    gemini.on_setup.append(lambda ws: ws.send('{"goAway": {"timeLeft": "0s"}}'))
    assert (await connect_fault(GeminiLive(Settings()))).cause is Cause.DROPPED


async def test_vertex_gets_advice_for_vertex(gemini, monkeypatch):
    monkeypatch.setenv("GOOGLE_GENAI_USE_VERTEXAI", "true")
    service = GeminiLive(Settings())
    gemini.upgrade_statuses.extend([401, 403])
    gemini.on_setup.append(lambda ws: ws.close(1008, "Permission denied on resource project p."))
    for said in "Refused with 401", "Refused with 403", "Permission denied":
        fault = await connect_fault(service)
        assert (fault.cause, fault.message) == (Cause.FATAL, "Vertex AI denied access.")
        assert "GOOGLE_CLOUD_PROJECT" in fault.fix and said in fault.fix
        assert "AI Studio" not in fault.fix
