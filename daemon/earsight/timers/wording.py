"""What the device says of timers, alarms and reminders."""

from collections.abc import Sequence
from datetime import datetime

from earsight.clock.timeline import Timeline
from earsight.i18n import duration, joined, listed, msg, plural, reworded
from earsight.i18n.dates import moment_in_words
from earsight.timers.timer import Timer

YOURS = {"timer": msg("your timer"), "alarm": msg("your alarm"), "reminder": msg("your reminder")}
NO_SUCH = {
    "timer": msg("There is no such timer."),
    "alarm": msg("There is no such alarm."),
    "reminder": msg("There is no such reminder."),
}


def title(timer: Timer) -> str:
    if timer.label:
        return joined(": ", [YOURS[timer.kind], timer.label])
    if timer.kind == "timer" and timer.length_s:
        return msg("your timer of {length}", length=duration(timer.length_s))
    return YOURS[timer.kind]


def titles(timers: Sequence[Timer]) -> str:
    if len(timers) == 1:
        return title(timers[0])
    kinds = [timer.kind for timer in timers]
    counts = {
        "timer": plural("{count} timer", "{count} timers", kinds.count("timer")),
        "alarm": plural("{count} alarm", "{count} alarms", kinds.count("alarm")),
        "reminder": plural("{count} reminder", "{count} reminders", kinds.count("reminder")),
    }
    return listed(counts[kind] for kind in dict.fromkeys(kinds))


def was_set(timer: Timer, timeline: Timeline) -> str:
    when = duration(timer.seconds) if timer.seconds else _date(timer, timeline)
    if timer.repeat:  # the rule's words are English, so another language leaves them out
        rule = "" if "=" in timer.repeat else f" {timer.repeat}"
        when += ", " + msg("repeating") + reworded(rule, "")
    when = joined(": ", [when, timer.label])
    return {
        "timer": msg("Timer set for {when}.", when=when),
        "alarm": msg("Alarm set for {when}.", when=when),
        "reminder": msg("Reminder set for {when}.", when=when),
    }[timer.kind]


def outlook(timer: Timer, timeline: Timeline) -> str:
    if timer.local_time:
        return (
            msg("It stays silent.")
            if timer.paused
            else msg("It rings on {timer}.", timer=_date(timer, timeline))
        )
    return msg("It has {duration} left.", duration=duration(timer.left_s(timeline)))


def _date(timer: Timer, timeline: Timeline) -> str:
    due = datetime.fromtimestamp(round(timeline.wall + timer.left_s(timeline)))
    return moment_in_words(due, datetime.fromtimestamp(timeline.wall))
