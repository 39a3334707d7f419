import json

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from backscroll.ui.failure import nodes
from backscroll_scanner import limits


def found(memory, text):
    return [each.label for each in nodes.search(msgspec.json.encode(memory), text, lambda: False)]


def leaves(level):
    for node in level:
        yield from leaves(node.children()) if node.has_children else [node]


def test_a_long_array_is_reached_through_ranges_of_a_page_each():
    level = nodes.roots(json.dumps(list(range(50_000))).encode())
    assert [each.label for each in level] == ["0 … 39999", "40000 … 49999"]
    assert len(level[0].children()) == nodes.PAGE
    assert [int(each.text) for each in leaves(level)] == list(range(50_000))


@pytest.mark.parametrize(
    ("text", "paths"),
    [
        ("ZOË", ["owner › name"]),
        ("owner", ["owner"]),
        ('"hi"', ["notes › 1"]),
        ("1", ["count"]),
        ("{", []),
        ("absent", []),
    ],
)
def test_search_finds_keys_and_values_by_their_path(text, paths):
    memory = {"owner": {"name": "Zoë"}, "notes": ["a", 'say "hi"'], "count": 12}
    assert found(memory, text) == paths


def test_search_reaches_the_bottom_of_the_deepest_memory():
    depth = limits.NESTING
    memory = b"[" * depth + b'"needle"' + b"]" * depth
    (match,) = nodes.search(memory, "needle", lambda: False)
    assert (match.text, match.label.count("0")) == ("needle", depth)


def test_search_stops_at_its_limit_and_when_cancelled():
    assert len(found(["x"] * 5000, "x")) == nodes.MATCHES
    assert nodes.search(b'["x"]', "x", lambda: True) == []


@settings(derandomize=True, deadline=None)
@given(st.text(st.sampled_from('a"\\\n\x01é🚀'), max_size=8), st.integers(385, 400))
def test_a_preview_may_cut_a_string_anywhere(end, length):
    text = "x" * length + end
    (node,) = nodes.roots(msgspec.json.encode([text]))
    assert node.text == text
    assert node.preview.startswith("x" * 380)


@pytest.mark.parametrize("member", [7, 'a,"b",c', [1, {"x": [2, 3]}], "long, " * 40_000], ids=type)
def test_a_large_object_loses_no_member_where_it_is_split(member):
    count = 900_000 // (len(json.dumps(member)) + 10)
    memory = {f"k,{number}": member for number in range(count)}
    level = nodes.roots(msgspec.json.encode(memory))
    while isinstance(level[0], nodes.Range):
        level = [child for node in level for child in node.children()]
    assert {node.label: json.loads(bytes(node.json)) for node in level} == memory
