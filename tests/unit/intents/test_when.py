"""Every word of a time or a date is used, or nothing is set."""

from datetime import datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from earsight.intents.context import NotDone
from earsight.intents.language import Language
from earsight.intents.when import times_meant, when

ENGLISH = Language()
MONDAY = datetime(2027, 3, 1, 9, 0)


def due(sentence, now=MONDAY):
    command = ENGLISH.command_in(sentence)
    assert command.name == "set_reminder"
    found = when(command.slots, ENGLISH, now)
    parts = found.at and f"{found.at:%-d %b %H:%M}", found.repeat, command.slots.get("label")
    return ", ".join(filter(None, parts))


@pytest.mark.parametrize(
    ("sentence", "moment"),
    [
        ("Set an alarm for 7:30 a.m.", "2 Mar 07:30"),
        ("remind me at seven oh five to leave", "1 Mar 19:05, leave"),
        ("remind me at 07:00 to leave", "2 Mar 07:00, leave"),
        ("remind me at 07:00 pm to leave", "1 Mar 19:00, leave"),
        ("remind me at 0:30 to leave", "2 Mar 00:30, leave"),
        ("remind me at quarter to one to eat", "1 Mar 12:45, eat"),
        ("remind me at half past ten to eat", "1 Mar 10:30, eat"),
        ("remind me to call Ann tomorrow at 3", "2 Mar 15:00, call Ann"),
        ("remind me at 3 to call Ann tomorrow", "2 Mar 15:00, call Ann"),
        ("tomorrow remind me to call Ann at 3", "2 Mar 15:00, call Ann"),
        ("wake me up tomorrow at six", "2 Mar 06:00"),
        ("wake me up tomorrow at twelve", "2 Mar 12:00"),
        ("remind me at noon to eat", "1 Mar 12:00, eat"),
        ("remind me tonight at 11 to sleep", "1 Mar 23:00, sleep"),
        ("remind me tonight at 12 to sleep", "2 Mar 00:00, sleep"),
        ("remind me tonight at 2 am to sleep", "2 Mar 02:00, sleep"),
        ("remind me at midnight to sleep", "2 Mar 00:00, sleep"),
        ("remind me tomorrow night at nine to sleep", "2 Mar 21:00, sleep"),
        ("remind me tomorrow night at one to sleep", "3 Mar 01:00, sleep"),
        ("remind me to say good night at nine thirty", "1 Mar 09:30, say good night"),
        ("remind me at half six to eat", "1 Mar 18:30, eat"),
        ("set an alarm for ten to five this afternoon", "1 Mar 16:50"),
        ("set an alarm for ten to twelve in the morning", "1 Mar 11:50"),
        ("set an alarm for ten to twelve at night", "1 Mar 23:50"),
        ("set an alarm for ten past twelve in the morning", "2 Mar 00:10"),
        ("set an alarm for ten to one in the morning", "2 Mar 00:50"),
        ("set an alarm for quarter to midnight", "1 Mar 23:45"),
        ("set an alarm for five past noon", "1 Mar 12:05"),
        ("set an alarm for 630 am", "2 Mar 06:30"),
        ("wake me up at seven", "2 Mar 07:00"),
        ("wake me up at seven p.m.", "1 Mar 19:00"),
        ("wake me up at three", "1 Mar 15:00"),
        ("remind me to pay rent in two days at 9 am", "3 Mar 09:00, pay rent"),
        ("remind me to pay rent at 9 am in two weeks", "15 Mar 09:00, pay rent"),
        ("remind me in a month at 9 to pay rent", "1 Apr 09:00, pay rent"),
        ("remind me the day after tomorrow at 9 to pay", "3 Mar 09:00, pay"),
        ("Remind me to call Ann on Friday at five.", "5 Mar 17:00, call Ann"),
        ("Remind me at five on Friday to call Ann.", "5 Mar 17:00, call Ann"),
        ("Wake me at seven for Monday.", "8 Mar 07:00"),
        ("wake me next Monday at ten", "8 Mar 10:00"),
        ("wake me on Saturday morning at 8:15", "6 Mar 08:15"),
        ("remind me on April 2nd at 9 am to pay", "2 Apr 09:00, pay"),
        ("remind me on the twenty second of May at noon to pay", "22 May 12:00, pay"),
        ("remind me on Friday the 5th at noon to pay", "5 Mar 12:00, pay"),
        ("remind me to pay on the 1st at 8 am", "1 Apr 08:00, pay"),
        ("remind me to pay on 4/13 at 9 am", "13 Apr 09:00, pay"),
        ("remind me to pay on 13/4/27 at 9 am", "13 Apr 09:00, pay"),
        ("remind me to pay on 2027-04-01 at 9 am", "1 Apr 09:00, pay"),
        ("remind me to take pills each day at 8 am", "2 Mar 08:00, daily, take pills"),
        ("remind me at 8 to take pills every evening", "1 Mar 20:00, daily, take pills"),
        ("set a daily alarm for 6", "2 Mar 06:00, daily"),
        ("wake me every weekday at 8", "2 Mar 08:00, weekdays"),
        ("set an alarm for 9:30 on weekends", "6 Mar 09:30, weekends"),
        ("set an alarm for 7 Monday through Friday", "2 Mar 07:00, weekdays"),
        ("wake me at 7 on Mondays and Fridays", "5 Mar 07:00, monday,friday"),
        ("remind me every Friday at midnight to go", "6 Mar 00:00, saturday, go"),
        ("remind me every other Friday at 5 to go", "5 Mar 17:00, every 2 weeks, go"),
        ("remind me every week on Friday at 5 to go", "5 Mar 17:00, friday, go"),
        ("remind me every 2 hours to drink", "every 2 hours, drink"),
        (
            "remind me to drink every half hour until Friday",
            "every 30 minutes until 2027-03-05, drink",
        ),
        ("remind me every 3 hours starting at 10 to drink", "1 Mar 10:00, every 3 hours, drink"),
        ("remind me every minute starting at 8 to stir", "1 Mar 20:00, every 1 minute, stir"),
        ("remind me monthly on the 3rd at 9 to pay", "3 Mar 09:00, monthly, pay"),
        ("remind me on the 3rd of every month at 9 to pay", "3 Mar 09:00, monthly, pay"),
        ("wake me every day at 7 until March 20", "2 Mar 07:00, daily until 2027-03-20"),
        ("wake me every day at 7 starting Friday", "5 Mar 07:00, daily"),
    ],
)
def test_what_is_set(sentence, moment):
    assert due(sentence) == moment


@pytest.mark.parametrize(
    ("sentence", "reason"),
    [
        ("remind me to pay rent on 4/1 at 9 am", "April 1 or January 4"),
        ("remind me next Friday at 9 to pay", "March 5 or March 12"),
        ("set an alarm for ten to twelve pm", "before noon or before midnight"),
        ("remind me at 25:00 to eat", "not a time"),
        ("remind me at 7.5 to eat", "not a time"),
        ("remind me at 7:30 fifteen to eat", "not a time"),
        ("remind me today at 8 am to eat", "passed"),
        ("remind me at 14:00 am to eat", "one time"),
        ("remind me this morning at 10 pm to eat", "one time"),
        ("remind me tomorrow at 9 on Friday to eat", "one time"),
        ("remind me on Thursday at 9 on Friday to eat", "one time"),
        ("remind me in two days at 9 on April 4 to eat", "one time"),
        ("remind me at 9 until Friday to eat", "one time"),
        ("remind me every day at 9 every week to eat", "in that way"),
        ("remind me on February 30 at 9 to eat", "no such date"),
        ("remind me on Friday March 4 at 9 to eat", "no such date"),
        ("remind me in 9999 years at 9 am to eat", "no such date"),
        ("remind me on 9999-12-31 at midnight to eat", "no such date"),
        ("remind me on 0000-01-01 at 9 am to eat", "no such date"),
        ("remind me every 2 hours on weekdays at 9 to eat", "in that way"),
    ],
)
def test_what_is_open_or_impossible_is_asked_about(sentence, reason):
    with pytest.raises(NotDone, match=reason):
        due(sentence)


def test_a_nap_may_end_in_the_evening():
    assert due("Wake me up at six", MONDAY.replace(hour=17)) == "1 Mar 18:00"


def test_tonight_goes_on_after_midnight():
    assert due("Wake me tonight at two", MONDAY.replace(hour=0, minute=30)) == "1 Mar 02:00"


@pytest.mark.parametrize(
    ("sentence", "times"),
    [
        ("cancel my 1 pm alarm", ["13:00"]),
        ("cancel the alarm for 7:30", ["07:30", "19:30"]),
        ("cancel my alarm for tomorrow", ["2027-03-02"]),
        ("cancel my reminder for Tuesday at noon", ["2027-03-02T12:00"]),
        ("cancel my alarm", []),
    ],
)
def test_which_one_is_meant(sentence, times):
    assert times_meant(ENGLISH.command_in(sentence).slots, ENGLISH, MONDAY) == times


@given(
    st.integers(1, 360 * 24 * 60),
    st.sampled_from(["on %B %-d", "on %A %-d %B %Y", "on %Y-%m-%d"]),
    st.sampled_from(["at %-I:%M %p", "at %I:%M %p"]),
    st.permutations(["{day}", "{time}", "to water the plants"]),
)
def test_a_date_and_a_time_are_kept_in_any_order(minutes, day, time, order):
    meant = MONDAY + timedelta(minutes=minutes)
    sentence = " ".join(order).format(day=meant.strftime(day), time=meant.strftime(time))
    assert due(f"remind me {sentence}") == f"{meant:%-d %b %H:%M}, water the plants"
