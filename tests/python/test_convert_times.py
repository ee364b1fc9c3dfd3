"""Timestamps, dates and durations, against `datetime` and `divmod`."""

import re
from datetime import UTC, datetime, timedelta, timezone

import pyarrow as pa
import pytest

import convert_oracle as oracle
import steppe
from convert_oracle import EPOCH, TICKS, attempts, check_parser, check_printer, mutated, stored
from steppe import convert
from test_convert import ROWS

MICROSECOND = timedelta(microseconds=1)
EVERYTHING = "%Y %y %m %d %j %H %I %p %M %S %f|%a %A %b %B %u %w %U %W %G %V|%z|%Z|%F %T %R %% é"


def moments(rng):
    """The limits, the days around new years and leap days, and any others."""
    years = [4, 100, 400, 1899, 1900, 1968, 1969, 1970, 2000, 2068, 2069, *range(2019, 2029)]
    starts = [datetime(year, month, 1) for year in years for month in (1, 3)]
    edges = [start + timedelta(rng.randint(-4, 4), 43_200 * rng.randrange(2)) for start in starts]
    edges += [datetime.min, datetime.max, *starts, *(start - MICROSECOND for start in starts)]
    spans = [(datetime.min, datetime.max), (datetime(1670, 1, 1), datetime(2270, 1, 1))]
    return edges + [a + (b - a) * rng.random() for a, b in spans for _ in range(ROWS // 3)]


def strftime(moment, format_):
    """Years have four digits, whatever the C library makes of them."""
    format_ = oracle.spelt_out(format_).replace("%Y", f"{moment.year:04}")
    return moment.strftime(format_.replace("%G", f"{moment.isocalendar().year:04}"))


@pytest.mark.parametrize(
    ("type_", "zone"),
    [
        (pa.timestamp("s"), None),
        (pa.timestamp("ms", "UTC"), UTC),
        (pa.timestamp("us"), None),
        (pa.timestamp("us", "-03:30"), timezone(timedelta(hours=-3.5))),
        (pa.timestamp("ns", "+14:00"), timezone(timedelta(hours=14))),
        (pa.date32(), None),
        (pa.date64(), None),
    ],
    ids=str,
)
def test_printing_as_strftime(device, rng, type_, zone):
    is_date = pa.types.is_date(type_)
    step = timedelta(1) if is_date else max(timedelta(seconds=1) / TICKS[type_.unit], MICROSECOND)
    factor = {"date64[ms]": 86_400_000, "timestamp[ns, tz=+14:00]": 1000}.get(str(type_), 1)
    values, expected = [], []
    for moment in moments(rng):
        local = (moment - (moment - EPOCH) % step).replace(tzinfo=zone)
        value = (local - EPOCH.replace(tzinfo=zone and UTC)) // step * factor
        if abs(value) < 2**63:
            values.append(value)
            expected.append(strftime(local, EVERYTHING))
    array = pa.array(values, f"int{type_.bit_width}").view(type_)
    check_printer(convert.from_timestamps, array, expected, device, EVERYTHING)


@pytest.mark.parametrize(
    ("format_", "unit"),
    [
        ("%Y-%m-%dT%H:%M:%S.%f", "us"),
        ("%F_%T.%6f", "ns"),
        ("%d/%m/%y,%R:%S.%f", "ms"),
        ("%F", "D"),
        ("%F,%T%z", "s"),
        ("%z,%F,%R", "D"),
        ("%A,%B,%d,%Y,%I:%M%p", "s"),
        ("%a,%d-%b-%Y,%I%%", "s"),
        ("%Y,%U,%w", "D"),
        ("%Y,%W,%u", "D"),
        ("%Y,%W,%a", "D"),
        ("%m-%d", "D"),
        ("%T", "ms"),
    ],
)
def test_parsing_as_strptime(device, rng, format_, unit):
    zones = [timezone(timedelta(minutes=m)) for m in (0, 330, -1439, 1439, -25.35)]
    rows = [strftime(moment.replace(tzinfo=rng.choice(zones)), format_) for moment in moments(rng)]
    rows += [re.sub(r"(?<![-+\d.])0(?=\d\b)", "", row).upper() for row in rows[::5]]
    rows += [
        re.sub(r"([-+]\d\d)(\d\d)\b", r"\1:\2", row).replace("+00:00", "Z") for row in rows[::5]
    ]
    rows = ["", "1" * 200, *rows, *mutated(rng, rows, "001239-+:.,aZ/é")]
    expected = attempts(oracle.read_timestamp, rows, format_, unit)
    assert sum(value is not None for value in expected) > len(rows) // 4
    type_ = check_parser(convert.to_timestamps, rows, expected, device, format_, unit)
    zone = "UTC" if "%z" in format_ else None
    assert type_ == (pa.date32() if unit == "D" else pa.timestamp(unit, zone))


@pytest.mark.parametrize(
    ("format_", "unit", "cases"),
    [
        ("%F", "D", {"2023-02-29": None, "2024-02-30": None, "0000-01-01": None, "1970-1-2": 1}),
        ("%Y %j", "D", {"1972 366": 1095, "1970 366": None, "1970 1": 0, "1970  1": None}),
        ("%Y%m%d%H%M%S", "s", {"19700102030405": 97_445, "1970010203045": 97_445, "1970111": None}),
        ("%F %T", "s", {"1970-01-01 23:59:60": None, "1970-01-01 24:00:00": None}),
        ("%FT%H", "s", {"1970-01-01T01": 3600, "1970-01-01t01": None}),
        ("%F %S.%9f", "us", {"1969-12-31 0.000001999": -86_399_999_999, "1970-01-01 0.": None}),
        ("%Y %3f%S", "ms", {"1970 12345": 45_123}),
        ("%Y %f", "us", {"1970 1234567": None}),
        (
            "%F %T.%f",
            "ns",
            {
                "2262-04-11 23:47:16.854775807": 2**63 - 1,
                "2262-04-11 23:47:16.854775808": None,
                "1677-09-21 00:12:43.145224192": -(2**63),
                "1677-09-21 00:12:43.145224191": None,
            },
        ),
        ("%Y" + "-" * 200 + "%d", "D", {"1970" + "-" * 200 + "3": 2, "1970" + "-" * 200: None}),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "",
)
def test_corners_of_timestamps(device, format_, unit, cases):
    check_parser(convert.to_timestamps, [*cases], [*cases.values()], device, format_, unit)


def test_fractions_print_rounded_down(device):
    column = steppe.to_device(pa.array([-1, 2**63 - 1, -(2**63)], pa.timestamp("ns")), device)
    assert stored(convert.from_timestamps(column, "%F %T %1f %3f %f %9f")) == [
        "1969-12-31 23:59:59 9 999 999999 999999999",
        "2262-04-11 23:47:16 8 854 854775 854775807",
        "1677-09-21 00:12:43 1 145 145224 145224192",
    ]


@pytest.mark.parametrize(
    ("type_", "value"),
    [
        (pa.date32(), -719_163),
        (pa.date32(), 2**31 - 1),
        (pa.timestamp("s"), 253_402_300_800),
        (pa.timestamp("s"), 2**63 - 1),
        (pa.timestamp("s", "+00:01"), 253_402_300_799),
        (pa.timestamp("us"), -(2**63)),
    ],
    ids=str,
)
def test_years_past_four_digits_are_refused_unless_null(device, type_, value):
    array = pa.array([0, value, value], type_)
    with pytest.raises(ValueError, match="from_timestamps: row 1 is outside the years 1 to 9999"):
        convert.from_timestamps(steppe.to_device(array, device), "%F")
    hidden = pa.Array.from_buffers(type_, 3, [pa.py_buffer(b"\1"), array.buffers()[1]])
    result = convert.from_timestamps(steppe.to_device(hidden, device), "%Y %B")
    assert stored(result) == ["1970 January", None, None]


SECONDS = {"D": 86_400, "H": 3600, "M": 60, "S": 1}


def print_duration(value, format_, unit):
    seconds, ticks = divmod(abs(value), TICKS[unit])
    text = oracle.spelt_out(format_)
    for code, length in SECONDS.items():
        if "%" + code in text:
            field, seconds = divmod(seconds, length)
            fraction = (
                f".{ticks:0{len(str(TICKS[unit])) - 1}}" if code == "S" and unit != "s" else ""
            )
            text = text.replace("%" + code, f"{field:0{1 if code == 'D' else 2}}{fraction}")
    return "-" * (value < 0) + text


def read_duration(text, format_, unit):
    pattern = re.sub("%(.)", r"(?P<\1>[0-9]+)", oracle.spelt_out(format_))
    pattern = pattern.replace("<S>[0-9]+)", r"<S>[0-9]+)(\.(?P<fraction>[0-9]+))?")
    oracle.require(found := re.fullmatch("-?" + pattern, text))
    seconds, larger = 0, None
    for code, length in SECONDS.items():
        if code in found.groupdict():
            oracle.require(larger is None or int(found[code]) * length < larger)
            seconds, larger = seconds + int(found[code]) * length, length
    fraction = found.groupdict().get("fraction") or "0"
    value = seconds * TICKS[unit] + int(fraction) * TICKS[unit] // 10 ** len(fraction)
    value *= -1 if text[0] == "-" else 1
    oracle.require(-(2**63) <= value < 2**63)
    return value


@pytest.mark.parametrize(
    ("format_", "unit"),
    [
        ("%D days %T", "ns"),
        ("%T", "ms"),
        ("%R", "s"),
        ("%S", "s"),
        ("P%DDT%MM", "us"),
        ("%S s and %H h", "us"),
        ("%D,%S", "ms"),
        ("%M:%S", "s"),
    ],
)
def test_durations(device, rng, format_, unit):
    values = [rng.choice([1, -1]) * rng.getrandbits(rng.randint(1, 63)) for _ in range(ROWS)]
    values += [0, -1, 2**63 - 1, -(2**63), *(n * TICKS[unit] for n in SECONDS.values())]
    rows = [print_duration(value, format_, unit) for value in values]
    array = pa.array(values, pa.duration(unit))
    check_printer(convert.from_durations, array, rows, device, format_)

    beyond = [print_duration(value, format_, unit) for value in (2**63, -(2**63) - 1, 2**100)]
    padded = [re.sub(r"\d+", lambda found: found[0].zfill(150), row) for row in rows[:5]]
    rows = ["", "-", *beyond, *padded, *rows[-8:], *mutated(rng, rows, "0169-+:. ")]
    expected = attempts(read_duration, rows, format_, unit)
    assert check_parser(convert.to_durations, rows, expected, device, format_, unit) == array.type


@pytest.mark.parametrize("format_", ["%H%M%S", "%D%H%M%S", "%S%M%H", "%M%D%H:%S", "%D %H%M%S"])
def test_fields_that_touch_read_back(device, rng, format_):
    values = [rng.choice([1, -1]) * rng.getrandbits(rng.randint(1, 63)) for _ in range(50)]
    rows = [print_duration(value, format_, "s") for value in values]
    rows, values = ["1", "0160", "016060", *rows], [None, None, None, *values]
    check_parser(convert.to_durations, rows, values, device, format_, "s")
