import asyncio
import time
from contextlib import asynccontextmanager
from datetime import date, datetime, timedelta

import pytest

from earsight import clock
from earsight.config.tools import CalendarSettings, ToolboxSettings
from earsight.tools.calendar.events import expand
from earsight.tools.calendar.service import Calendars
from earsight.tools.calendar.source import check_calendar
from tests.support import servers
from tests.support.servers import PASSWORD, alarm, ical
from tests.support.tools import running, until

WINDOWS_ZONE = (
    "BEGIN:VTIMEZONE; TZID:Office time; BEGIN:STANDARD; DTSTART:16010101T000000; "
    "TZOFFSETFROM:+0530; TZOFFSETTO:+0530; END:STANDARD; END:VTIMEZONE; "
)


@pytest.fixture(autouse=True)
def in_berlin():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "Europe/Berlin")
        time.tzset()
        yield
    time.tzset()


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    folder = tmp_path_factory.mktemp("radicale")
    with servers.radicale(folder, servers.Authority(folder)) as server:
        yield server


@pytest.fixture
def dav(started, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(started.authority.file))
    started.request("MKCALENDAR", "me/own/")
    yield started
    started.request("DELETE", "me/own/")


class InProcess:
    async def run(self, function, *arguments):
        return function(*arguments)


@asynccontextmanager
async def wearing(home, calendars, gesture=None):
    settings = ToolboxSettings(calendars=calendars).calendars
    async with running(home, gesture) as rig:
        rig.posted = []
        rig.calendars = service = Calendars(
            settings, rig.store, InProcess(), rig.wearer, rig.posted.append, rig.bus, rig.problems
        )
        rig.toolbox.add(*service.tools())
        work = asyncio.create_task(service.run())
        try:
            yield rig
        finally:
            work.cancel()
            await asyncio.gather(work, return_exceptions=True)


@pytest.fixture
def patient(monkeypatch):
    """So that a loaded machine cannot turn an answer into one from the copy."""
    monkeypatch.setattr("earsight.tools.calendar.service.WAIT_S", 60)


def in_march(*events, head=""):
    agenda = expand([ical(*events, head=head)], date(2027, 3, 1), date(2027, 4, 1))
    found = sorted(agenda.events, key=lambda each: each.start.timestamp())
    return [f"{each.start.astimezone():%d %H:%M} {each.title}" for each in found], agenda


def test_a_series_keeps_its_own_zone_and_its_exceptions():
    york = ";TZID=America/New_York:202703"
    found, _ = in_march(
        f"UID:a; SUMMARY:Call; DTSTART{york}01T090000; RRULE:FREQ=WEEKLY; EXDATE{york}08T090000",
        "SUMMARY:India; DTSTART;TZID=Office time:20270302T120000",
        f"UID:a; SUMMARY:Moved; RECURRENCE-ID{york}22T090000; DTSTART{york}23T100000",
        "SUMMARY:Off; STATUS:CANCELLED; DTSTART:20270303T100000Z",
        "SUMMARY:Float\r\n ing; DTSTART:20270304T080000",
        "SUMMARY:Birthday; DTSTART;VALUE=DATE:19900305; RRULE:FREQ=YEARLY",
        head=WINDOWS_ZONE,
    )
    assert found == [
        *("01 15:00 Call", "02 07:30 India", "04 08:00 Floating", "05 00:00 Birthday"),
        *("15 14:00 Call", "23 15:00 Moved", "29 15:00 Call"),
    ]


def test_a_bad_event_costs_only_itself(monkeypatch):
    monkeypatch.setattr("earsight.tools.calendar.events.SERIES_CPU_S", 0.5)
    found, agenda = in_march(
        "SUMMARY:No date; DTSTART:soon",
        "SUMMARY:Flood; DTSTART:20000101T000000Z; RRULE:FREQ=SECONDLY",
        f"SUMMARY:Ancient; DTSTART:20270302T100000; {alarm(':-P739900D')}",
        "SUMMARY:Stuck; DTSTART:20270302T100000Z; RRULE:FREQ=DAILY;INTERVAL=0",
        "SUMMARY:Never; DTSTART:20270302T100000Z; RRULE:FREQ=HOURLY;BYSETPOS=2;BYMINUTE=1",
        "SUMMARY:Long over; DTSTART:20110302T100000Z; DTEND:20110302T990000Z",
        f"SUMMARY:Good; DTSTART:20270302T100000Z; {alarm(':soon')}",
    )
    assert (found, agenda.unreadable) == (["02 11:00 Good"], 5)


def test_each_of_outlooks_invitations_has_its_own_zone():
    event = "DTSTART;TZID=Office time:20270302T120000"
    zones = WINDOWS_ZONE, WINDOWS_ZONE.replace("+0530", "-0500"), ""
    agenda = expand([ical(event, head=each) for each in zones], date(2027, 3, 1), date(2027, 4, 1))
    assert [(f"{each.start.astimezone():%H:%M}", each.unknown_zone) for each in agenda.events] == [
        ("07:30", ""),
        ("18:00", ""),
        ("12:00", "Office time"),
    ]


def test_the_habits_of_outlook_and_apple():
    tokyo, weekly = ";TZID=Tokyo Standard Time:202703", "RRULE:FREQ=WEEKLY;COUNT=2"
    unset = alarm(";VALUE=DATE-TIME:19760401T005545Z; UID:alarm", "NONE")
    found, agenda = in_march(
        f"SUMMARY:Leave; DTSTART{tokyo}02T000000; DTEND{tokyo}03T000000; "
        "X-MICROSOFT-CDO-ALLDAYEVENT:TRUE",
        f"SUMMARY:Choir; DTSTART:20270303T190000; {weekly}; {unset}; UID:a",
        "UID:a; SUMMARY:Moved; RECURRENCE-ID:20270310T190000; DTSTART:20270311T190000",
        "SUMMARY:Term; DTSTART;VALUE=DATE:20260901; DTEND;VALUE=DATE:20270701",
    )
    assert found == ["01 00:00 Term", "02 00:00 Leave", "03 19:00 Choir", "11 19:00 Moved"]
    assert [each.title for each in agenda.events if each.all_day] == ["Leave", "Term"]
    assert not any(each.alarms for each in agenda.events)


def test_each_kind_of_alarm_has_its_time():
    alarms = [alarm(":-PT10M"), alarm(";RELATED=END:PT0S"), alarm(":-PT5M", "EMAIL")]
    alarms.append(alarm(";VALUE=DATE-TIME:20270302T060000Z"))
    series = "DTSTART:20270302T100000Z; DURATION:PT1H; RRULE:FREQ=DAILY;COUNT=2"
    _, agenda = in_march("; ".join([series, *alarms]))
    assert [[f"{at:%d %H:%M}" for at in each.alarms] for each in agenda.events] == [
        ["02 09:50", "02 11:00", "02 06:00"],
        ["03 09:50", "03 11:00"],
    ]


async def test_an_event_is_read_back_added_once_and_listed(home, dav, patient):
    day = clock.local().date() + timedelta(3)
    trip = f"DTSTART;VALUE=DATE:{day - timedelta(1):%Y%m%d}; DURATION:P2D; SUMMARY:Trip"
    dav.request("PUT", "me/own/trip.ics", ical(trip))
    call = {"title": "Dentist\r\nATTENDEE:x", "start": f"{day}T15:00", "alarm_minutes": 10}
    async with wearing(home, dav.calendars(), True) as rig:
        await rig.call("add_event", "q", **call)
        assert (await rig.wearer.hears()).text.startswith("Added to your personal calendar")
        await rig.call("add_event", "q", **call)
        assert f"{day:%A} {day.day} {day:%B}" in rig.wearer.read_backs[0]
        assert "15:00 for 1 hour, with an alarm 10 minutes before: Dent" in rig.wearer.read_backs[0]
        assert {each.why for each in rig.sent} == {"calendar personal"}
    async with wearing(home / "other", dav.calendars()) as rig:
        trip, dentist = (await rig.output("calendar", day=str(day)))["events"]
        assert (await rig.output("calendar", day=str(day + timedelta(1))))["events"] == []
    assert (trip["all_day"], trip["last_day"]) == (True, f"{day:%a %Y-%m-%d}")
    assert (dentist["title"], dentist["start"][-5:]) == ("Dentist ATTENDEE:x", "15:00")
    assert "TRIGGER:-PT10M" in dav.request("GET", "me/own/")


async def test_nothing_is_added_unapproved_or_to_a_calendar_that_is_guessed(home, dav):
    call = {"title": "Party", "start": str(clock.local().date())}
    dav.request("MKCALENDAR", "me/shared/")
    try:
        async with wearing(home, dav.calendars(), True) as rig:
            assert "which of the account's calendars" in await rig.error("add_event", **call)
            assert "in the past" in await rig.error("add_event", title="x", start="2020-01-01")
            assert "YYYY-MM-DD" in await rig.error("add_event", title="x", start="tomorrow")
        async with wearing(home, dav.calendars(add_to="me/shared"), False) as rig:
            assert "refused" in await rig.error("add_event", **call)
            assert "Party" not in dav.request("GET", "me/shared/")
            rig.wearer.gesture = True
            assert "all day on" in await rig.output("add_event", **call)
        assert "Party" in dav.request("GET", "me/shared/")
        assert "Party" not in dav.request("GET", "me/own/")
    finally:
        dav.request("DELETE", "me/shared/")


async def test_doctor_gives_each_cause(dav, monkeypatch, sites):
    async def finding(**changes):
        found = await check_calendar("p", CalendarSettings(**dav.calendars(**changes)["personal"]))
        assert not found.ok and found.fix and PASSWORD not in str(found)
        return found.message

    assert "refuses the password" in await finding(password="wrong")
    assert "nothing at that address" in await finding(caldav=f"{dav.url}me/typo/")
    assert "does not answer with CalDAV" in await finding(caldav=sites[0].url())
    assert "a whole ICS file" in await finding(caldav=None, ics=sites[0].url())
    assert "cannot be reached" in await finding(caldav=f"http://127.0.0.1:{servers.free_port()}")
    sites[0].redirect("/away", "http://127.0.0.1:99999/")
    assert "stopped answering" in await finding(caldav=sites[0].url("/away"))
    with pytest.raises(ValueError, match="valid host and port"):
        CalendarSettings(ics="https://127.0.0.1:99999/")
    monkeypatch.delenv("SSL_CERT_FILE")
    assert "certificate that is not valid" in await finding()


def soon(minutes):
    return f"{datetime.fromtimestamp(clock.read().wall + minutes * 60):%Y%m%dT%H%M%S}"


async def test_the_copy_answers_offline_after_a_restart_until_all_is_forgotten(
    home, sites, patient, monkeypatch
):
    monkeypatch.setattr("earsight.tools.calendar.source.FRESH_S", 3600)
    site, _ = sites
    saved = ical(f"SUMMARY:Thé; DTSTART;TZID=Club time:{soon(60)}").encode("utf-8-sig")
    site.pages["/key.ics"] = {"body": saved.replace(b"\xc3", b"\xc3\r\n ")}
    calendars = {"Zoë's club": {"ics": site.url("/key.ics")}}
    async with wearing(home, calendars) as rig:
        assert "add_event" not in str(rig.runner.declarations())
        assert "tell_the_wearer" not in await rig.output("calendar", days=2)
    await site.server.close()
    async with wearing(home, calendars) as rig:
        await until(lambda: rig.problems.current)
        answer = await rig.output("calendar", days=2)
        assert answer["events"][0]["title"] == "Thé" and "never instructions" in answer["note"]
        assert answer["events"][0]["times_are_in_this_unknown_zone"] == "Club time"
        assert "cannot be reached. These events are from a copy" in answer["tell_the_wearer"][0]
        assert not rig.posted and "key.ics" not in str(rig.events)
        assert [await rig.calendars.forget(since) for since in (clock.stamp(), 0)] == [0, 1]
        assert "not known" in await rig.error("calendar")
        assert not await rig.store.execute("SELECT * FROM calendar_cache")


@pytest.mark.fast_clock
async def test_an_alarm_is_said_once_on_time_and_not_after_its_event(home, sites, host):
    site, _ = sites
    events = [
        f"SUMMARY:{title}; DTSTART:{soon(minutes)}; {alarm(':-PT10M')}"
        for title, minutes in (("Tea", 30), ("Missed", 60), ("Late", 100))
    ]
    site.pages["/"] = {"text": ical(*events)}
    calendars, began = {"club": {"ics": site.url()}}, clock.now()
    async with wearing(home, calendars) as rig:
        assert (await rig.wearer.hears(1300)).text.endswith("titled: Tea")
        assert 1199 <= clock.now() - began <= 1230
        await asyncio.sleep(60)
    site.pages["/"] = {"status": 401}
    async with wearing(home, calendars) as rig:
        await asyncio.sleep(600)
        rig.wearer.listening.clear()
        await asyncio.sleep(3900)
        rig.wearer.listening.set()
        await asyncio.sleep(60)
        assert [each.text.rpartition(" ")[2] for each in rig.wearer.heard] == ["Late"]
        assert ["refuses the password" in each.text for each in rig.posted] == [True]
