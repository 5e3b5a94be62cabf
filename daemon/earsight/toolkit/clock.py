"""Times as the endpoint and the model are shown them."""

from datetime import datetime

from earsight import clock


def timestamp(stamp: float) -> str:
    """When a record was made."""
    return iso_time(clock.read().date(stamp))


def iso_time(wall: float) -> str:
    return datetime.fromtimestamp(wall).astimezone().isoformat(timespec="seconds")
