"""Random lives of a device, with clock steps, reboots and power cuts, held against true time."""

from dataclasses import dataclass
from math import inf

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from earsight.clock.timeline import DAY_S, SETTLE_S, ClockFault, Reading, Timeline, resumed
from earsight.privacy.state import PrivacyState

NOW = 1_800_000_000
YEAR_S = 365 * DAY_S
SLACK_S = 0.1


@dataclass
class Record:
    stamp: float
    true_time: float
    boot: int


class Device:
    """`error` is how far its wall clock is from true time."""

    def __init__(self, error=0):
        self.true_time, self.error, self.boot, self.uptime = NOW, error, 1, 20
        self.timeline = resumed([], None, 900, self.reading)
        self.saved = self.timeline.segments
        self.records = []

    @property
    def reading(self):
        return Reading(str(self.boot), self.uptime, self.true_time + self.error)

    def run(self, seconds):
        self.true_time += seconds
        self.uptime += seconds
        self.timeline = self.timeline.after(self.reading)
        stepped = len(self.timeline.segments) > len(self.saved)
        if stepped or self.timeline.stamp >= self.saved[-1].end + 900:
            self.saved = self.timeline.segments

    def record(self):
        self.records.append(Record(self.timeline.stamp, self.true_time, self.boot))
        self.run(1)
        return self.records[-1]

    def step(self, error):
        self.error = error
        self.run(0)

    def restart(self):
        newest = self.records[-1].stamp if self.records else None
        self.timeline = resumed(self.saved, newest, 900, self.reading)
        self.saved = self.timeline.segments

    def reboot(self, off_s, error):
        self.true_time += off_s + 20
        self.boot, self.uptime, self.error = self.boot + 1, 20, error
        self.restart()


def lives(errors, longest_run_s):
    return st.lists(
        st.one_of(
            st.tuples(st.just("run"), st.integers(1, longest_run_s)),
            st.tuples(st.just("record")),
            st.tuples(st.just("restart")),
            st.tuples(st.just("step"), errors),
            st.tuples(st.just("reboot"), st.integers(0, DAY_S), errors),
        ),
        min_size=8,
        max_size=30,
    )


ANY_ERROR = st.sampled_from([0, 0, -NOW, YEAR_S, -3000]) | st.integers(-YEAR_S, YEAR_S)
PLAIN_ERROR = st.sampled_from([0, 0, -NOW, YEAR_S, -YEAR_S, 5 * YEAR_S])
SPANS = (60, 600, 3600, DAY_S, 30 * DAY_S)


@settings(max_examples=200)
@given(ANY_ERROR, lives(ANY_ERROR, 2 * DAY_S))
def test_whatever_the_clock_does_a_span_within_a_boot_is_elapsed_time(error, life):
    device = Device(error)
    for event, *arguments in life:
        getattr(device, event)(*arguments)
        timeline, stamps = device.timeline, [each.stamp for each in device.records]
        assert stamps == sorted(set(stamps)) and timeline.stamp > max(stamps, default=-inf)
        for record in (each for each in device.records if each.boot == device.boot):
            age = device.true_time - record.true_time
            assert timeline.age(record.stamp) == pytest.approx(age, abs=SLACK_S)
            for span in (each for each in SPANS if abs(each - age) > SLACK_S):
                assert (record.stamp >= timeline.within(span).since) == (age < span)
                assert (record.stamp < timeline.older_than(span)) == (age > span)


@settings(max_examples=200)
@given(lives(PLAIN_ERROR, SETTLE_S // 40))
def test_a_plainly_wrong_clock_is_doubted_and_erases_nothing_outside_the_span(life):
    device = Device()
    for event, *arguments in life:
        getattr(device, event)(*arguments)
        timeline = device.timeline
        assert bool(timeline.fault) == bool(device.error)
        assert timeline.estimate <= device.true_time + SLACK_S
        for record in device.records:
            age = device.true_time - record.true_time
            assert timeline.age(record.stamp) <= age + SLACK_S
            for span in SPANS:
                since, exact = timeline.within(span)
                if record.stamp >= since:
                    assert age <= span + SLACK_S
                elif exact:
                    assert age >= span - SLACK_S
                if record.stamp < timeline.older_than(span):
                    assert age >= span - SLACK_S


@given(ANY_ERROR, lives(ANY_ERROR, 900))
@example(-NOW, [("step", 0)])
def test_an_hour_of_privacy_lasts_an_hour_within_a_boot_and_always_ends(error, life):
    device = Device(error)
    wanted = PrivacyState().lasting(3600, device.timeline)

    def private():
        return bool(wanted.by_the_wall(device.timeline).ends_at(device.timeline.wall, []))

    for event, *arguments in life:
        getattr(device, event)(*arguments)
        if device.boot == 1 and (elapsed := device.true_time - NOW) != 3600:
            assert private() == (elapsed < 3600)
    device.run(3601)
    assert not private()


def test_while_the_clock_is_right_stamps_are_the_wall_time():
    device = Device()
    device.run(5000)
    device.reboot(DAY_S, error=0)
    assert device.timeline.stamp == device.true_time
    assert device.timeline.age(NOW) == device.true_time - NOW


def test_a_clock_that_is_set_dates_what_came_before_in_that_boot():
    device = Device(error=-NOW)
    record = device.record()
    assert device.timeline.fault is ClockFault.UNSET
    device.run(100)
    device.step(error=0)
    assert device.timeline.fault is None
    assert device.timeline.date(record.stamp) == pytest.approx(NOW, abs=SLACK_S)
    assert device.timeline.stamp_at(NOW) == pytest.approx(record.stamp, abs=SLACK_S)


def test_after_months_in_a_drawer_the_doubt_clears_in_a_day_and_expiry_goes_by_uptime():
    device = Device()
    record = device.record()
    device.reboot(100 * DAY_S, error=0)
    for _ in range(2):
        assert device.timeline.fault is ClockFault.LEAPT
        device.run(DAY_S / 2)
        device.reboot(3600, error=0)
    assert device.timeline.fault is None
    device.run(28 * DAY_S)
    assert record.stamp >= device.timeline.older_than(30 * DAY_S)
    device.run(2 * DAY_S)
    assert record.stamp < device.timeline.older_than(30 * DAY_S)


def test_one_record_from_the_future_in_an_earlier_release_ages_no_other():
    timeline = resumed([], NOW + YEAR_S, 900, Reading("boot", 20, NOW))
    assert timeline.fault is ClockFault.BEHIND
    assert timeline.older_than(30 * DAY_S) == NOW - 30 * DAY_S
    assert timeline.within(600).since > NOW + YEAR_S


def test_a_waiver_of_quiet_hours_covers_no_earlier_night():
    hours, timeline = ["00:00-12:00", "12:00-23:59"], Timeline.starting(Reading("", 0, NOW))
    waived = PrivacyState().ended(timeline.wall, hours)
    assert waived.ends_at(NOW, hours) is None
    assert waived.ends_at(NOW - 7 * DAY_S, hours)
