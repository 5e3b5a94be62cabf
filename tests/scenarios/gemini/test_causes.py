"""A bug of ours is reported as one, and never as the network's, Gemini's or the wearer's."""

import pytest

from earsight.storage.database import Store
from earsight.storage.errors import StoreError
from tests.fakes.interactions import answers
from tests.fakes.live import KEY
from tests.support.tasks import finish

pytestmark = pytest.mark.fast_clock


def broken(error):
    def function(*_, **__):
        raise error(KEY)

    return function


@pytest.mark.parametrize(
    ("where", "error"),
    [
        ("earsight.gemini.credentials.genai.Client", ValueError),
        ("earsight.gemini.credentials.genai.Client", ImportError),
        ("earsight.gemini.live.meter.MeteredSocket.__init__", AttributeError),
        ("earsight.gemini.live.link.events_in", KeyError),
    ],
)
async def test_in_a_question(wear, monkeypatch, caplog, where, error):
    monkeypatch.setattr(where, broken(error))
    async with wear("listen.mode=push") as wearer:
        status, body = await wearer.type("Why is the sky blue?")
    assert status == 503 and "internal error" in body["error"]["message"]
    assert error.__name__ in caplog.text


@pytest.mark.parametrize("statement", ["SELECT nothing FROM memories", "SELECT ?"])
async def test_in_a_statement(tmp_path, statement):
    async with Store.open(tmp_path / "earsight.db") as store:
        with pytest.raises(StoreError, match="internal error") as raised:
            await store.execute(statement)
    assert "disk" not in raised.value.fix


async def test_in_a_task(wear, gemini, monkeypatch, caplog):
    monkeypatch.setattr("earsight.gemini.interactions.client._name", broken(TypeError))
    gemini.interactions.script.append(answers("Yes."))
    async with wear("listen.mode=push") as wearer:
        task = await finish(wearer)
    assert task["status"] == "unknown" and "internal error" in task["note"]
    assert "TypeError" in caplog.text and KEY not in caplog.text


async def test_in_a_command_on_the_device(wear, gemini, home, monkeypatch):
    (home / "commands").mkdir(parents=True)
    (home / "commands/own.yaml").write_text("commands:\n  set_timer: [go on then]\n")
    gemini.refuse_connections()
    async with wear("listen.mode=push") as wearer:
        assert "lacks the slot 'duration'" in (await wearer.type("Go on then"))[1]["reply"]
        monkeypatch.setattr("earsight.intents.language.Language.seconds", broken(KeyError))
        _, body = await wearer.type("Set a timer for ten minutes")
    assert "internal error" in body["error"]["message"]
