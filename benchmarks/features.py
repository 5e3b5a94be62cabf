"""More work for `wide`: features that need a microphone, a speaker, an account or a full folder."""

import asyncio
import random
import shutil
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path

import mcp
import tomlkit

from benchmarks.jobs import Jobs
from earsight.config.settings import OfflineSettings
from earsight.timers.service import MAX_TIMERS
from earsight.worker.models import SPEAKER
from tests.fakes.interactions import answers
from tests.fakes.watcher import finds
from tests.support import media, servers
from tests.support.installed import COMMAND, earsight

ITEMS, PHOTOS, TRANSCRIPTS, EVENTS = 2000, 1000, 300, 3000
MODES = {
    "notes": "",
    "guide": "\n".join(f"{step}. Turn screw {step} to the left." for step in range(1, 41)),
    "interpret": "English and Spanish",
    "watch": "when the oven's lamp goes out",
}
ALLOWED = "send_message", "add_event", "summarize_notes"
SENTENCE = "The quick delivery of these parcels depends on the weather in the hills."


@contextmanager
def accounts(home, google_certificate):
    """Writes the settings for a real mail server and calendar server. Gives the variables."""
    (folder := home.with_name("accounts")).mkdir()
    authority = servers.Authority(folder)
    mail = servers.MailServer(authority)
    mail.start()
    try:
        with servers.radicale(folder, authority) as dav:
            dav.request("PUT", "me/own/", a_full_calendar())
            settings = {
                "contacts": mail.contacts(),
                "calendars": dav.calendars(),
                "tools": {name: {"policy": "allow"} for name in ALLOWED},
                "offline": {"neural_voice": False},
                "listen": {"follow_up_s": 0},
            }
            (home / "config.toml").write_text(tomlkit.dumps(settings))
            trusted = folder / "trusted.pem"
            trusted.write_text(authority.file.read_text() + Path(google_certificate).read_text())
            yield {"SSL_CERT_FILE": str(trusted), "EARSIGHT_OFFLINE__RECOGNITION": "true"}
    finally:
        mail.stop()


def a_full_calendar():
    """From three years back to one ahead. One event in a hundred is weekly."""
    chance, events = random.Random(0), []
    for number in range(EVENTS):
        start = datetime.now() + timedelta(days=chance.uniform(-1095, 365))
        rule = "; RRULE:FREQ=WEEKLY" * (number % 100 == 0)
        events.append(
            f"SUMMARY:Visit {number}; DTSTART:{start:%Y%m%dT%H%M00Z}; DURATION:PT1H{rule}"
        )
    return servers.ical(*events)


class Features(Jobs):
    def __init__(self, home, client, gemini, room):
        super().__init__(home, client, gemini, page=None)
        self.room = room
        self.names["lists"] = "shopping"

    def all(self):
        groups = (
            self.reach,
            self.timers,
            self.lists,
            self.modes,
            self.voiceprint,
            self.agents,
            self.a_full_workspace,
            self.offline_queue,
        )
        return {name: job for group in groups for name, job in group().items()}

    def reach(self):
        async def fetched():
            while "Visit" not in str(self.gemini.responses[-1:]):
                await self.tool("calendar", days=7, answered=False)()

        start = f"{datetime.now() + timedelta(days=2):%Y-%m-%dT09:00}"
        return {
            f"The first `calendar`, of {EVENTS:,} events": fetched,
            "`calendar`, for today": self.tool("calendar"),
            "`calendar`, for a year": self.tool("calendar", days=365),
            "`add_event`": self.tool("add_event", title="Dentist", start=start),
            "The first `send_message`": self.tool("send_message", to="Anna", text="Late."),
            "`send_message` of 4,000 characters, with a picture": self.tool(
                "send_message", to="Anna", text="word " * 800, picture=True
            ),
        }

    def timers(self):
        async def fill():
            rules = ["weekdays", "FREQ=MONTHLY;BYDAY=MO;BYSETPOS=-1", None]
            at = f"{datetime.now() - timedelta(hours=1):%H:%M}"
            for number in range(MAX_TIMERS - 10):
                body = {"at": at, "label": f"pill {number}", "repeat": rules[number % 3]}
                await self.route("POST /v1/timers", **body)()

        async def ringing():
            await self.route("POST /v1/timers", seconds=1)()
            await self.until("/v1/timers", lambda listing: listing["items"][0]["ringing"])

        def each(among):
            return {
                **self.timed("GET /v1/timers", among),
                **self.timed("POST /v1/timers", among, seconds=900, label="rice"),
                **self.timed("PATCH /v1/timers/{id}", among, add_s=60),
                **self.timed("DELETE /v1/timers/{id}", among),
                f"`earsight timers`{among}": self.command("timers"),
            }

        among = f", among {MAX_TIMERS - 10}"
        return {
            "(a timer rings)": ringing,
            **self.timed("POST /v1/timers/{id}/snooze", seconds=600),
            "(another rings)": ringing,
            **self.timed("POST /v1/timers/{id}/dismiss"),
            **each(""),
            "(many timers)": fill,
            **each(among),
            f"`timers`{among}": self.tool("timers"),
            f"`set_timer`{among}": self.tool("set_timer", seconds=900, label="bread"),
        }

    def lists(self):
        async def fill():
            for number in range(ITEMS):
                await self.route("POST /v1/lists/{name}", item=f"jar {number} of pickled pears")()

        def each(among):
            return {
                **self.timed("POST /v1/lists/{name}", among, item="flour"),
                **self.timed("PATCH /v1/lists/{name}/{id}", among, done=True),
                **self.timed("GET /v1/lists/{name}/markdown", among),
                **self.timed("DELETE /v1/lists/{name}/{id}", among),
                **self.timed("POST /v1/lists/{name}/clear_done", among),
                f"`earsight lists export`{among}": self.command("lists", "export"),
            }

        among, pears = f", among {ITEMS:,}", {"list": "shopping", "item": "fresh pears"}
        return {
            **each(""),
            "(a long list)": fill,
            **each(among),
            f"`add_to_list`{among}": self.tool("add_to_list", **pears),
            f"`read_list`{among}": self.tool("read_list", list="shopping"),
            f"`remove_from_list`{among}": self.tool("remove_from_list", **pears),
        }

    def modes(self):
        async def talk():
            self.gemini.interactions.otherwise = lambda _: finds("not_yet")
            await self.until("/v1/modes", lambda listing: listing["items"][0]["announced"])
            await self.room.say(media.speech(SENTENCE))
            await asyncio.sleep(2)
            self.gemini.interactions.otherwise = lambda _: answers("Parcels.", seconds=0)

        jobs = {}
        for mode, about in MODES.items():
            jobs |= self.timed("POST /v1/modes", f", for {mode}", mode=mode, about=about)
            jobs[f"A sentence is spoken during {mode}, with its announcement"] = talk
            jobs |= self.timed("DELETE /v1/modes/{id}", f", for {mode}")
        return jobs | {
            "`summarize_notes`": self.tool("summarize_notes"),
            "`start_mode`": self.tool("start_mode", mode="guide", about=MODES["guide"]),
            **self.timed("GET /v1/modes"),
            "`earsight mode`": self.command("mode"),
            "`go_to_step`": self.tool("go_to_step", step=39),
            "`stop_mode`": self.tool("stop_mode"),
        }

    def voiceprint(self):
        async def repeat_the_sentences():
            async with self.client.http.get("/v1/events") as events:
                self.enrolling = asyncio.create_task(enrol())
                for _ in range(3):
                    while b'"listening"' not in (line := await events.content.readline()) or (
                        b"earcon" not in line
                    ):
                        assert not self.enrolling.done(), self.enrolling.result()
                    await asyncio.sleep(1)
                    await self.room.say(media.speech(SENTENCE))

        if not SPEAKER.find(OfflineSettings()):
            return {}
        enrol = self.route("POST /v1/voiceprint")
        return {
            "`POST /v1/voiceprint`, to the last word": repeat_the_sentences,
            "(it is enrolled)": lambda: self.enrolling,
            "`earsight voiceprint`": self.command("voiceprint"),
            **self.timed("DELETE /v1/voiceprint"),
        }

    def agents(self):
        async def through_mcp():
            body = {"name": "assistant", "scope": "agent"}
            _, made = await self.client.request("POST", "/v1/tokens", json=body)
            env = {"EARSIGHT_HOME": str(self.home), "EARSIGHT_TOKEN": made["token"]}
            server = mcp.StdioServerParameters(command=str(COMMAND), args=["mcp"], env=env)
            async with mcp.Client(server) as agent:
                assert not (await agent.call_tool("timers", {})).is_error

        self.commands_run.add("mcp")
        return {
            "`earsight mcp`, from its start to a result": through_mcp,
            "`earsight tokens`": self.command("tokens"),
            "`earsight tokens add`": self.command("tokens", "add", "doorbell"),
            "`earsight say`": self.command("say", "The parcel is here."),
            "`earsight private on`": self.command("private", "on", "10m"),
            "`earsight private off`": self.command("private", "off"),
        }

    def a_full_workspace(self):
        archive, workspace = self.home.with_name("backup.zip"), self.home / "workspace"

        async def fill():
            await self.route("POST /v1/photos")()
            (photo,) = (workspace / "photos").glob("*.jpg")
            (transcript,) = (workspace / "notes").glob("*.md")
            await asyncio.to_thread(earlier_copies, photo, PHOTOS)
            transcript.write_text(transcript.read_text() + f"- [0:00:09] {SENTENCE}\n" * 700)
            await asyncio.to_thread(earlier_copies, transcript, TRANSCRIPTS)

        async def restore():
            done = await earsight(self.home.with_name("restored"), "restore", archive)
            assert done.status == 0, done

        self.commands_run.add("restore")
        among = f", with {PHOTOS:,} photos and {TRANSCRIPTS} hours of notes"
        return {
            "`earsight backup`": self.command("backup", archive.with_stem("small")),
            "(years of photos and notes)": fill,
            **self.timed("POST /v1/photos", among),
            **self.timed("GET /v1/photos", among),
            **self.timed("GET /v1/notes", among),
            **self.timed("GET /v1/forget?minutes=60", among),
            f"The first `recall`{among}, which indexes them": self.tool(
                "recall", query="parcels", answered=False
            ),
            f"`earsight backup`{among}": self.command("backup", archive),
            f"`earsight restore`{among}": restore,
            **self.timed("POST /v1/forget", among, minutes=1),
        }

    def offline_queue(self):
        async def ask_offline():
            self.gemini.interactions.otherwise = None
            self.gemini.refuse_connections()
            for number in range(5):
                await self.client.type(f"Who built bridge number {number}?", speak=True)

        return {
            "(an outage)": ask_offline,
            **self.timed("GET /v1/questions"),
            **self.timed("DELETE /v1/questions/{id}"),
        }

    async def until(self, path, holds):
        async with asyncio.timeout(120):
            while not holds(await self.client.get(path)):
                await asyncio.sleep(0.1)


def earlier_copies(path, count):
    """One for each day before. A name ends with its time, in milliseconds."""
    stamp = int(path.stem.rpartition("_")[2])
    for day in range(1, count):
        ms = stamp - day * 86_400_000
        name = f"{datetime.fromtimestamp(ms / 1000):%Y-%m-%d_%H-%M}_{ms}"
        shutil.copy(path, path.with_stem(name))
