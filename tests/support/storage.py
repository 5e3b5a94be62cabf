import gzip
import sqlite3
from contextlib import closing
from pathlib import Path

from tests.fakes.live import says

RELEASES = Path(__file__).with_name("releases")
VERSIONS = sorted(path.name.removesuffix(".db.gz") for path in RELEASES.glob("*.db.gz"))


def released_database(version):
    return gzip.decompress((RELEASES / f"{version}.db.gz").read_bytes())


async def chat(gemini, wearer, question, reply):
    gemini.script.append(says(reply, 0.2))
    status, body = await wearer.type(question)
    assert (status, body.get("reply")) == (200, reply), body


async def use(gemini, wearer, name, *, asked="Do it.", **arguments):
    """Have the model call a tool, and return what it was told."""
    results = []

    async def script(turn):
        results.append(await turn.call(name, arguments))
        await turn.say("All set.", 0.2)

    gemini.script.append(script)
    await wearer.type(asked)
    return results[0]


async def recalled(gemini, wearer, query, kind="memory", **more):
    found = (await use(gemini, wearer, "recall", query=query, **more))["output"]["found"]
    return [each["text"] for each in found if each["kind"] == kind]


async def send(wearer, method, path, **body):
    status, answer = await wearer.request(method, path, json=body)
    assert status == 200, answer
    return answer


async def turns(wearer, query=""):
    """Oldest first."""
    conversations = (await wearer.get(f"/v1/history{query}"))["items"]
    return [turn for each in reversed(conversations) for turn in each["turns"]]


async def heard(wearer, query=""):
    return [turn["heard"] for turn in await turns(wearer, query)]


async def memories(wearer):
    return [each["text"] for each in (await wearer.get("/v1/memories"))["items"]]


def traces(home, secret):
    """The files that hold it. The index shortens words, so its start is looked for."""
    needle = secret.lower().encode()[:-2]
    return [f.name for f in home.rglob("*") if f.is_file() and needle in f.read_bytes().lower()]


def damage(path, table, size=4096):
    with closing(sqlite3.connect(path)) as db:
        sql = "SELECT rootpage FROM sqlite_schema WHERE name = ?"
        (page,) = db.execute(sql, [table]).fetchone()
    overwrite(path, (page - 1) * 4096, b"\xff" * size)


def overwrite(path, offset, content):
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(content)
