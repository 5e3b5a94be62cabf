"""Each way of naming a proxy works for both APIs, or the fault names the variable."""

import os

import pytest

from earsight.config.proxy import normalize_environment, proxy_for
from earsight.config.settings import Settings
from earsight.events import Bus
from earsight.gemini.interactions import InteractionError, InteractionRequest, Reason
from earsight.gemini.interactions.client import GeminiInteractions
from earsight.gemini.live import Cause, LiveError, Setup
from earsight.gemini.live.client import GeminiLive
from tests.fakes.interactions import answers
from tests.fakes.proxy import proxy_to

pytestmark = pytest.mark.fast_clock

LOGIN, ENCODED = "me:hush/@", "me:hush%2F%40"


@pytest.fixture
def use(gemini, monkeypatch):
    monkeypatch.delenv("NO_PROXY", raising=False)
    monkeypatch.delenv("no_proxy", raising=False)

    def set_variables(assignments, address=""):
        for assignment in assignments.format(address).split():
            monkeypatch.setenv(*assignment.split("=", 1))

    return set_variables


async def connect():
    async with GeminiLive(Settings()).connect(Setup("Hello.", [], False)):
        pass


async def create():
    return await GeminiInteractions(Settings(), Bus()).create(
        InteractionRequest("answer", text="Well?")
    )


async def both_fail():
    with pytest.raises(LiveError) as fault:
        await connect()
    with pytest.raises(InteractionError) as failure:
        await create()
    assert "hush" not in fault.value.fix + failure.value.fix
    return fault.value, failure.value


@pytest.mark.parametrize(
    ("kind", "login", "variables"),
    [
        ("http", None, "HTTPS_PROXY={}"),
        ("http", None, "https_proxy=http://{}/ all_proxy=socks5://127.0.0.1"),
        ("http", LOGIN, f"HTTPS_PROXY=http://{ENCODED}@{{}} ALL_PROXY=nonsense://"),
        ("socks", None, "HTTPS_PROXY=socks5://{}"),
        ("socks", None, "ALL_PROXY=socks://{}/"),
        ("socks", LOGIN, f"all_proxy=socks5h://{ENCODED}@{{}}"),
    ],
)
async def test_both_apis_go_through_it(gemini, use, kind, login, variables):
    gemini.interactions.script.append(answers("Yes.", seconds=0))
    async with proxy_to(gemini.port, kind, login) as proxy:
        use(variables, proxy.address)
        await connect()
        assert (await create()).text == "Yes."
    assert proxy.hosts == ["127.0.0.1"] * 2


@pytest.mark.parametrize(
    "value", ["socks4://127.0.0.1:9", "http://me:hush/@127.0.0.1:9", "127.0.0.1:port", "http://"]
)
async def test_one_that_cannot_be_used_is_named_and_never_bypassed(gemini, use, value):
    use(f"ALL_PROXY={value}")
    fault, failure = await both_fail()
    assert (fault.cause, failure.reason) == (Cause.FATAL, Reason.ACCESS)
    assert fault.fix == failure.fix and fault.fix.startswith("Set ALL_PROXY to http://HOST:PORT")
    assert not gemini.connects and not gemini.interactions.requests


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        ("http", "http://me:hush@{}"),
        ("socks", "socks5://me:hush@{}"),
        ("socks", "{}"),
        ("http", "socks5://{}"),
    ],
)
async def test_one_that_refuses_hangs_or_is_gone_is_named(gemini, use, kind, value):
    async with proxy_to(gemini.port, kind, LOGIN) as proxy:
        use(f"https_proxy={value}", proxy.address)
        refused = await both_fail()
    for fault, failure in refused, await both_fail():
        assert (fault.cause, failure.reason) == (Cause.OFFLINE, Reason.OFFLINE)
        assert "https_proxy" in fault.fix and "https_proxy" in failure.fix


@pytest.mark.parametrize(
    ("url", "direct"),
    [
        ("http://localhost:8000/mcp", True),
        ("http://127.0.0.2/", True),
        ("http://[::1]:80/", True),
        ("https://nas.home.example/", True),
        ("https://shop.example:8443/", True),
        ("https://shop.example/", False),
        ("wss://192.0.2.1/", False),
    ],
)
async def test_no_proxy_takes_names_ports_and_networks(use, url, direct):
    use("ALL_PROXY=socks://proxy.example")
    use("no_proxy=localhost,127.0.0.0/8,::1,*.home.example,shop.example:8443")
    assert (proxy_for(url) is None) == direct


async def test_other_libraries_find_the_variables_in_a_form_that_they_take(use):
    use("ALL_PROXY=socks://proxy.example/ https_proxy=proxy.example:3128 HTTP_PROXY=ftp://x")
    normalize_environment()
    assert [os.environ[name] for name in ("ALL_PROXY", "https_proxy", "HTTP_PROXY")] == [
        "socks5h://proxy.example:1080",
        "http://proxy.example:3128",
        "ftp://x",
    ]


@pytest.mark.parametrize(
    ("variables", "named"),
    [
        ("GOOGLE_GEMINI_BASE_URL=127.0.0.1", "GOOGLE_GEMINI_BASE_URL"),
        ("GEMINI_API_KEY=hush\u200b", "GEMINI_API_KEY holds a character"),
        ("SSL_CERT_FILE={}", "certificate is not trusted"),
    ],
)
async def test_other_variables_are_not_taken_for_the_network(use, variables, named):
    import certifi

    use(variables, certifi.where())
    fault, failure = await both_fail()
    assert named in fault.fix and named in failure.fix
