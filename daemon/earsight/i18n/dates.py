"""Days and times as the device says them. The year is said only if it is not that of `now`."""

from datetime import datetime

from earsight.i18n import dated, joined


def day_in_words(moment: datetime, now: datetime) -> str:
    year = "" if moment.year == now.year else f" {moment.year}"
    return dated(f"{moment:%A %-d %B}{year}", moment, "yMMMMEEEEd" if year else "MMMMEEEEd")


def time_in_words(moment: datetime) -> str:
    return dated(f"{moment:%H:%M}", moment, "Hm")


def moment_in_words(moment: datetime, now: datetime) -> str:
    return joined(", ", [day_in_words(moment, now), time_in_words(moment)])
