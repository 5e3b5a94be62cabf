import asyncio
import logging
import socket
from logging.handlers import BufferingHandler

import pytest
from pydantic import SecretStr

from earsight.tools.approval import spoken
from earsight.tools.messages import tool as messages
from earsight.types import Action
from tests.support.servers import PASSWORD, Authority, MailServer
from tests.support.tools import running, until


@pytest.fixture(autouse=True)
def logging_as_in_the_daemon(caplog):
    caplog.set_level(logging.ERROR)


@pytest.fixture
def mail(tmp_path, monkeypatch):
    server = MailServer(Authority(tmp_path))
    monkeypatch.setenv("SSL_CERT_FILE", str(server.authority.file))
    server.start()
    yield server
    server.stop()


async def test_it_is_declared_only_once_set_up_and_with_names_alone(home, mail):
    async with running(home) as rig:
        assert "send_message" not in str(rig.runner.declarations())
    async with running(home, contacts=mail.contacts()) as rig:
        declared = next(d for d in rig.runner.declarations() if d.name == "send_message")
        assert declared.parameters["properties"]["to"]["enum"] == ["Anna"]
        assert "must be one of Anna" in await rig.error("send_message", to="a@b.example", text="x")


async def test_it_is_read_back_and_sent_once_with_the_view_from_before(home, mail):
    async with running(home, True, contacts=mail.contacts()) as rig:
        rig.wearer.listening.clear()
        call = {
            "to": "anna",
            "text": "I\u2019ll be at the café <b>\u200b at 5:30.",
            "picture": True,
        }
        assert (await rig.call("send_message", "q", **call)).pending
        await until(rig.approvals.open_requests)
        rig.camera.scene = b"something else"
        await rig.call("send_message", "q", **call)
        rig.wearer.listening.set()
        assert (await rig.wearer.hears()).text == "Your message to Anna is sent."
        await rig.call("send_message", "q", **call)
    (read_back,), (message,), (sent,) = rig.wearer.read_backs, mail.inbox, rig.sent
    assert read_back.startswith(
        "May I send Anna a picture and this message: "
        "I\u2019ll be at the café less than b greater than at 5:30? "
    )
    text = message.get_body(("plain",)).get_content()
    assert text.strip() == "I\u2019ll be at the café <b> at 5:30."
    assert message.get_body(("html",)) is None
    assert [each.get_content() for each in message.iter_attachments()] == [b"a door"]
    assert (sent.to, sent.frames) == ("Anna (E-Mail)", 1)


def test_speech_is_natural_in_any_script_and_names_an_emoji():
    text = 'It costs $3.50... "नमस्ते"\n\N{THUMBS UP SIGN}'
    assert spoken(Action("say", text, natural=True)) == (
        'say: It costs $3.50... "नमस्ते" thumbs up sign'
    )


async def test_nothing_goes_when_refused_or_when_pictures_are_denied(home, mail):
    denied = {"look": {"policy": "deny"}}
    async with running(home, False, contacts=mail.contacts(), tools=denied) as rig:
        assert "refused" in await rig.error("send_message", to="Anna", text="Hi")
        assert "forbid" in await rig.error("send_message", to="Anna", text="Hi", picture=True)
    assert not mail.inbox and not rig.sent


@pytest.mark.parametrize(
    ("change", "cause", "fix"),
    [
        ({PASSWORD: "wrongwrong"}, "refuses the password", "Correct it in contacts.Anna"),
        ({"anna@": "nobody@"}, "refuses the recipient", "Correct to="),
        ({"mailtos": "mialtos"}, "does not understand", "Correct contacts.Anna"),
        ({PASSWORD: "wrong@wrong"}, "does not understand", "%40"),
        ({PASSWORD: "wrong#wrong"}, "does not understand", "Percent-encode"),
        ({PASSWORD: "wr%C3%B6ng"}, "cannot be sent", "app password"),
        ({"?": "0000?"}, "does not understand", "Correct contacts.Anna"),
        ({"to=": "too="}, "names no valid recipient", "Correct to="),
        ({"anna@": "anna."}, "names no valid recipient", "Correct to="),
        ({"mailtos": "mailto"}, "unencrypted", "mailtos://"),
        ({"from=": "mode=ssl&from="}, "does not speak TLS", "port"),
        ({}, "certificate that is not valid", "#certificates"),
    ],
)
async def test_a_fault_gives_its_cause_and_fix_and_no_secret(
    home, mail, monkeypatch, caplog, change, cause, fix
):
    caplog.set_level(logging.DEBUG)
    log = BufferingHandler(10_000)  # pytest's own also hears loggers that do not propagate
    monkeypatch.setattr(logging.root, "handlers", [log])
    if not change:
        monkeypatch.delenv("SSL_CERT_FILE")
    contacts = mail.contacts(**change)
    async with running(home, True, contacts=contacts) as rig:
        error = await rig.error("send_message", to="Anna", text="Hi")
        (problem,) = rig.problems.current
    assert cause in error and "Nothing was sent" in error and fix in problem.fix
    ours = [r.getMessage() for r in log.buffer if r.name not in ("asyncio", "mail.log")]
    told = f"{error} {rig.events} {rig.wearer.heard} {ours}"
    assert not any(each in told for each in (PASSWORD, "wrongwrong", "example.org", "127.0.0.1"))
    finding = await asyncio.to_thread(messages.check_contact, "Anna", SecretStr(contacts["Anna"]))
    assert finding.ok if cause == "refuses the recipient" else cause in finding.message
    assert not mail.inbox


async def test_one_that_was_cut_off_is_never_sent_again(home, mail):
    mail.hangs_up = True
    contacts = mail.contacts(**{"from=": "retry=3&wait=0&optional=yes&from="})
    async with running(home, True, contacts=contacts) as rig:
        assert "may or may not" in await rig.error("send_message", to="Anna", text="Hi")
    assert len(mail.inbox) == len(rig.sent) == 1


@pytest.mark.fast_clock
@pytest.mark.parametrize(
    ("outage_s", "again", "asked", "sent"),
    [(30, False, 0, 1), (300, True, 1, 1), (300, False, 1, 0), (4000, True, 0, 0)],
)
async def test_one_that_waited_long_asks_again(home, mail, outage_s, again, asked, sent):
    mail.stop()
    allowed = {"send_message": {"policy": "allow"}}
    async with running(home, again, contacts=mail.contacts(), tools=allowed) as rig:
        await rig.call("send_message", to="Anna", text="On my way")
        assert "not sent yet" in (await rig.wearer.hears()).text
        assert "cannot be reached" in rig.problems.current[0].message
        await asyncio.sleep(outage_s)
        mail.start()
        assert ("is sent" if sent else "was not sent") in (await rig.wearer.hears()).text
    assert (len(rig.wearer.read_backs), len(mail.inbox), len(rig.sent)) == (asked, sent, sent)


async def test_a_web_service_is_told_apart_by_its_status(home, sites):
    site, _ = sites
    async with running(home, True, contacts={"Family": f"ntfy://{site.host}/s3cret"}) as rig:
        site.pages["/"] = {"text": "{}"}
        assert "is sent" in await rig.output("send_message", to="Family", text="Hi")
        site.pages["/"] = {"status": 401}
        assert "refuses the password" in await rig.error("send_message", to="Family", text="Hi")
        site.pages["/"] = {"status": 504}
        assert "may or may not" in await rig.error("send_message", to="Family", text="Hi")
    assert len(site.asked) == 3 and "s3cret" not in str(rig.events)


async def test_a_web_service_that_is_away_is_waited_for(home):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        contacts = {"Family": f"ntfy://127.0.0.1:{closed.getsockname()[1]}/topic"}
        async with running(home, True, contacts=contacts) as rig:
            await rig.call("send_message", to="Family", text="Hi")
            assert "waits for the network" in (await rig.wearer.hears()).text
            assert not rig.sent
