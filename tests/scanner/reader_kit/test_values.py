import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backscroll_scanner import limits
from backscroll_scanner.reader_kit.values import BadJson, as_time, dump, parse


@given(st.dictionaries(st.text(), st.text() | st.integers(-99, 99)), st.booleans())
def test_repairs_leave_sound_values_alone(value, escaped):
    assert parse(b"\xef\xbb\xbf" + json.dumps(value, ensure_ascii=escaped).encode()) == value


@pytest.mark.parametrize(
    ("data", "value"),
    [
        (b'\0"a\xffb"', "a\ufffdb"),
        (rb'"\ud83d \ud83d\ude00 \\ud83d"', "\ufffd 😀 \\ud83d"),
        (b'[NaN, -Infinity, "NaN"]', [None, None, "NaN"]),
        (b"[1e999, 1%s, 7]" % (b"0" * 5000), [None, None, 7]),
    ],
)
def test_damage_costs_only_its_bytes(data, value):
    assert parse(data) == value


def test_nesting_is_read_up_to_the_limit_and_refused_far_past_it():
    deep = b"[" * limits.NESTING + b"]" * limits.NESTING
    assert dump(parse(deep)) == deep
    with pytest.raises(BadJson, match="nested deeper"):
        parse("[" * 10**6 + "]" * 10**6)


def test_times_come_in_several_forms():
    forms = ("2001-09-09T01:46:40Z", "2001-09-09T03:46:40+02:00", 10**9, 10**12)
    assert {as_time(form) for form in forms} == {1e9}
    assert {as_time(form) for form in ("soon", True, -1, [], 1e300)} == {None}
