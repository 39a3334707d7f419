import json
import os
import subprocess
import sys

import pytest
import zstandard

from backscroll.storage import folders
from backscroll_scanner import limits
from tests.support.command import (
    BACKSCROLL,
    answer,
    backscroll,
    in_namespace,
    titles,
    write_settings,
)
from tests.support.histories.codex import Rollout
from tests.support.indexing import noise
from tests.support.programs import required

CAPPED = ["sh", "-c", 'ulimit -d 600000; ulimit -t 30; exec "$@"', "sh"]


@pytest.fixture
def root(home):
    return home / ".codex"


def edited(rollout, edit):
    rollout.path.write_bytes(edit(rollout.path.read_bytes()))
    return rollout


def causes(**options):
    return {each["file"]: each["cause"] for each in answer("doctor", **options)["problems"]}


def counts():
    return {each["id"]: (each["prompts"], each["skipped_lines"]) for each in answer("list")}


def test_stray_bytes_cost_only_themselves(root):
    edits = [
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: data.replace(b"\n", b"\n" + b"\0" * 4096),
        lambda data: data.replace(b"HERE", b"\xff\xc3"),
        lambda data: data.replace(b"HERE", rb"\ud83d"),
        lambda data: data + b'{"type": "event_msg", "payload": {"ty',
    ]
    rollouts = [edited(Rollout(root).turn("One HERE needle").turn("Two"), edit) for edit in edits]
    assert counts() == {rollout.id: (2, 0) for rollout in rollouts}
    assert len(answer("search", "in:prompt needle branch:main")) == len(edits)
    assert "needle" in backscroll("show", rollouts[4].id).stdout


def test_a_bad_line_is_counted_and_named_and_the_rest_is_shown(root):
    lines = {
        b'{"type": "event_': "broken JSON",
        b"[1, 2]": "not a JSON object",
        b'{"type": "response_item", "payload": 7}': "type",
        b'{"payload": ' + b"[" * 200_000 + b"]" * 200_000 + b"}": "nested deeper than the limit",
    }
    rollouts = [Rollout(root).turn("One").raw(line + b"\n").turn("Two") for line in lines]
    assert counts() == {rollout.id: (2, 1) for rollout in rollouts}
    named = causes()
    for rollout, cause in zip(rollouts, lines.values(), strict=True):
        assert cause in named[str(rollout.path)]


def test_a_file_that_yields_no_thread_is_named(root):
    edits = {
        "carriage return": lambda data: data.replace(b"\n", b"\r")[:-9],
        "broken JSON": lambda data: data.decode().encode("utf-16")[:-2].replace(b'"', b"'") + b"\n",
        "no complete line": lambda data: data[:40],
        "no thread": lambda data: b'{"shopping": ["milk"]}\n',
    }
    files = {cause: edited(Rollout(root).turn("Go"), edit).path for cause, edit in edits.items()}
    named = causes()
    for cause, file in files.items():
        assert cause in named.get(str(file), ""), cause


def test_damaged_and_cut_compressed_files_are_named(root):
    junk = edited(Rollout(root).turn("Junk").compress(), lambda data: b"junk" + data)
    cut = Rollout(root).turn("Cut").prompt("More").command("cat", noise(900_000)).compress()
    edited(cut, lambda data: data[: len(data) // 2])
    named = causes()
    assert "zstd" in named[str(junk.path)]
    assert "zstd" in named[str(cut.path)]
    assert titles("list") == ["Cut"]


def test_what_is_no_plain_file_holds_nothing_up(root):
    good, pipe, dangling, loop = (Rollout(root).turn("Go").path for _ in range(4))
    for path in (pipe, dangling, loop):
        path.unlink()
    os.mkfifo(pipe)
    dangling.symlink_to("gone")
    loop.symlink_to(loop.name)
    assert [thread["file"] for thread in answer("list")] == [str(good)]


@pytest.mark.parametrize("whole_folder", [False, True])
def test_what_may_not_be_read_is_named_and_its_thread_stays(root, whole_folder):
    # Root may read anything, unless it gives that up.
    under = [] if os.getuid() else [required("setpriv"), "--bounding-set=-all"]
    rollout = Rollout(root).turn("Go")
    backscroll("scan")
    rollout.turn("More")
    path = rollout.path.parent if whole_folder else rollout.path
    path.chmod(0)
    assert causes(under=under) == {str(path): "permission denied"}
    assert titles("list", "--no-scan") == ["Go"]
    path.chmod(0o700)
    assert (causes(under=under), counts()) == ({}, {rollout.id: (2, 0)})


def test_a_line_of_50_megabytes_is_read(root):
    rollout = Rollout(root).prompt("One").command("cat", f"head {'x' * 50_000_000} tail")
    rollout.complete().turn("Two")
    assert titles("search", "head tail", under=CAPPED) == ["One"]
    assert counts() == {rollout.id: (2, 0)}
    rollout.path.unlink()


def test_input_past_the_limits_is_refused_by_name_in_little_memory(root):
    long = Rollout(root).turn("One")
    os.truncate(long.path, 6 * limits.LINE_BYTES)
    long.raw(b"\n").turn("Two")
    bomb, blank = (
        Rollout(root).turn("Bomb").compress().raw(zstandard.compress(byte * (16 << 20)) * 256)
        for byte in (b"x", b"\n")
    )
    named = causes(under=CAPPED)
    assert "limit of 128 MiB" in named[str(long.path)]
    assert "unpacks to more than the limit" in named[str(bomb.path)]
    assert "nearly empty lines" in named[str(blank.path)]
    assert counts()[long.id] == (2, 1)


def test_bad_settings_are_named_and_cost_no_source(tmp_path):
    Rollout(tmp_path / ".codex").turn("Added")
    path = write_settings(f"[[sources]]\npath = '{tmp_path}'\n")
    backscroll("scan")
    write_settings(text := path.read_text() + "[oops")
    result = backscroll("list")
    assert str(path) in result.stderr
    assert "Added" in result.stdout
    assert path.read_text() == text


@pytest.mark.skipif(sys.platform != "linux", reason="it mounts a small disk")
@pytest.mark.parametrize("left", [0, 100 * limits.MIB])
def test_a_full_disk_stops_indexing_with_a_message_and_loses_nothing(root, left):
    rollout = Rollout(root).turn("One")
    cache = folders.cache_folder()
    cache.mkdir(parents=True)
    before = rollout.path.read_bytes()
    rollout.turn("Two").path.rename(root / "longer")
    rollout.path.write_bytes(before)
    steps = f"""
        mount -t tmpfs -o size=1g none {cache}
        {BACKSCROLL} scan >/dev/null
        mv {root}/longer {rollout.path}
        mount -o remount,size=$(( $(du -sk {cache} | cut -f1) + {left // 1024} ))k {cache}
        {BACKSCROLL} scan || echo "status $?" >&2
        mount -o remount,size=1g {cache}
        {BACKSCROLL} list --json --no-scan"""
    argv = [*in_namespace(steps), BACKSCROLL, "list", "--json"]
    result = subprocess.run(argv, capture_output=True, text=True, check=True)
    message, status = result.stderr.splitlines()
    assert ("disk" in message, status) == (True, "status 1")
    assert [json.loads(line)[0]["prompts"] for line in result.stdout.splitlines()] == [1, 2]


def test_a_cache_folder_that_cannot_be_made_is_named(home):
    folders.cache_folder().parent.mkdir(parents=True, exist_ok=True)
    folders.cache_folder().touch()
    assert str(folders.cache_folder()) in backscroll("list", status=1).stderr


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize("command", ["show", "export"])
def test_output_to_a_full_disk_fails_plainly(root, command):
    rollout = Rollout(root).turn("Fix it.")
    redirected = ["sh", "-c", 'exec "$@" > /dev/full', "sh"]
    result = backscroll(command, rollout.id, under=redirected, status=1)
    assert result.stderr.strip().endswith("No space left on device")
