import gzip

import pytest
from yarl import URL

from earsight.tools.builtin.fetch import is_public, listed
from tests.support.tools import running


def home_with(tmp_path, *sites, allow=()):
    """These sites count as public. The wearer approves whatever is asked."""
    fetch = {"private_hosts": [each.host for each in sites], "allow": allow}
    return running(tmp_path, gesture=True, fetch=fetch)


async def test_a_page_comes_as_its_words(tmp_path, sites):
    site, _ = sites
    html = "<style>p{}</style><h1>Café</h1><p>Tea &amp; <b>ca</b>ke<script>x()</script><p>A&B"
    site.pages["/menu"] = {"text": html, "content_type": "text/html", "charset": "latin-1"}
    site.redirect("/", "menu")
    async with home_with(tmp_path, site) as rig:
        assert await rig.output("fetch_url", url=site.url()) == "Café\nTea & cake\nA&B"
        assert len(rig.wearer.read_backs) == 1


@pytest.mark.parametrize("name", ["127.0.0.1", "localhost", "2130706433", "[::ffff:127.0.0.1]"])
async def test_a_private_address_is_refused_at_any_hop_under_any_name(tmp_path, sites, name):
    public, private = sites
    target = f"http://{name}:{private.server.port}/"
    public.redirect("/", target)
    async with home_with(tmp_path, public) as rig:
        for url in target, public.url():
            error = await rig.error("fetch_url", url=url)
            assert "not a public address" in error or name == "2130706433"
    assert (public.asked, private.asked) == (["/"], [])


async def test_permission_for_a_host_does_not_follow_its_redirects(tmp_path, sites):
    permitted, other = sites
    permitted.redirect("/away", other.url())
    async with home_with(tmp_path, *sites, allow=[permitted.host]) as rig:
        assert await rig.output("fetch_url", url=permitted.url()) == "hello"
        assert "another host" in await rig.error("fetch_url", url=permitted.url("/away"))
        assert (rig.wearer.read_backs, other.asked) == ([], [])


async def test_what_cannot_be_read_is_named(tmp_path, sites):
    site, _ = sites
    site.redirect("/loop", "/loop")
    site.redirect("/file", (tmp_path / "token").as_uri())
    site.pages["/gone"] = {"status": 404}
    site.pages["/pdf"] = {"body": b"%PDF", "content_type": "application/pdf"}
    async with home_with(tmp_path, site) as rig:
        for path, expected in {
            "/loop": "more than 5 times",
            "/file": "Only http",
            "/gone": "status 404",
            "/pdf": "application/pdf, not text",
        }.items():
            assert expected in await rig.error("fetch_url", url=site.url(path))
        assert "password" in await rig.error("fetch_url", url=f"http://a:b@{site.host}/")
        assert "not a web address" in await rig.error("fetch_url", url="http://[")


async def test_the_size_cap_holds_after_decompression(tmp_path, sites):
    site, _ = sites
    body = gzip.compress(b"<p>start" + b" " * 20_000_000 + b"end")
    headers = {"Content-Encoding": "gzip", "Content-Type": "text/html"}
    site.pages["/"] = {"body": body, "headers": headers}
    async with home_with(tmp_path, site) as rig:
        assert await rig.output("fetch_url", url=site.url()) == "start [cut short]"


def test_addresses_are_classified():
    assert all(map(is_public, ["8.8.8.8", "2606:4700::1111", "64:ff9b::808:808"]))
    private = """127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.0.1 100.64.0.1 224.0.0.1
        255.255.255.255 192.0.0.8 :: ::1 fe80::1 fc00::1 fec0::1 ff02::1 ::ffff:10.0.0.1 ::10.0.0.1
        64:ff9b::a00:1 2002:a00:1:: 2001::1"""
    assert list(filter(is_public, private.split())) == []


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("https://A.example/x", True), ("http://en.b.example", True), ("http://c.example:81", True),
        ("https://a.example:81", False), ("https://c.example", False), ("http://xb.example", False),
        ("https://a.example.evil.example", False), ("https://evil.example/a.example", False),
    ],
)  # fmt: skip
def test_hosts_match_whole_and_with_their_port(url, expected):
    assert listed(URL(url), ["a.example", "*.b.example", "c.example:81"]) == expected
