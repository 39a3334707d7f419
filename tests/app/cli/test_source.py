"""Sources through the real command line, with a real sshd behind SFTP and sshfs."""

import json
import os
import shlex
import shutil
import time
from contextlib import closing
from importlib import import_module
from pathlib import Path

import psutil
import pytest

from backscroll_scanner.readers.registry import READERS
from tests.support.command import BACKSCROLL, answer, backscroll
from tests.support.histories import opencode
from tests.support.histories.codex import Rollout
from tests.support.real_codex import RealCodex
from tests.support.remote import remote  # noqa: F401
from tests.support.resuming import Terminal, wait_until
from tests.support.scripted_model import ScriptedModel
from tests.support.sshd import sshd  # noqa: F401

# ruff: noqa: F811


def added_sources(*options):
    return [each for each in answer("source", "list", *options)[1:] if each["access"] != "kept"]


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}


def workers_of(home):
    """A worker that is stuck has lost its main thread, so its other threads are asked."""
    found = set()
    for variables in Path("/proc").glob("[0-9]*/task/*/environ"):
        try:
            is_ours = f"HOME={home}\0".encode() in variables.read_bytes()
            if is_ours and b"backscroll_scanner" in variables.with_name("cmdline").read_bytes():
                found.add(variables.parts[2])
        except OSError:
            continue
    return found


def test_a_host_gives_the_rows_of_a_local_scan(remote):
    for agent in READERS:
        import_module(f"tests.support.histories.{agent}").write(remote.home)
    for path in remote.home.rglob("*"):
        os.utime(path, (1_790_000_000, 1_790_000_000))  # SFTP's times have no fractions
    before = contents(remote.home)
    backscroll("source", "add", remote.home)
    local = answer("list", "--all")
    backscroll("source", "remove", remote.home)
    backscroll("source", "add", remote.address)
    far = answer("list", "--all")

    def comparable(rows):
        moved = {"key": None, "host": None}
        top = str(remote.mount_point or remote.home)
        return [row | moved | {"file": row["file"].replace(top, str(remote.home))} for row in rows]

    assert len({row["agent"] for row in local}) >= 10
    assert comparable(far) == comparable(local)
    assert {row["host"] for row in far} == {"box"}
    assert contents(remote.home) == before


def test_both_ways_to_a_host_give_one_thread_and_another_host_a_second(sshd, tmp_path):
    rollout = Rollout(sshd.home / ".codex").turn("Hello")
    with sshd.mounted(tmp_path / "mount"):
        backscroll("source", "add", "box:")
        (first,) = answer("list")
        backscroll("source", "add", tmp_path / "mount/.codex")
        assert [row["key"] for row in answer("list")] == [first["key"]]
        backscroll("source", "add", "twin:")
        rows = answer("list")
    assert sorted((row["host"], row["id"]) for row in rows) == [
        ("box", rollout.id),
        ("twin", rollout.id),
    ]


def test_a_command_sees_an_append_past_the_cache(remote):
    rollout = remote.rollout()
    backscroll("source", "add", remote.address)
    for prompts in (1, 2, 3):
        assert [row["prompts"] for row in answer("list")] == [prompts]
        rollout.turn("And now?")


def test_a_live_database_is_copied_and_left_alone(remote):
    root = remote.home / ".local/share/opencode"
    with closing(opencode.connect(root)) as writer:
        writer.execute("PRAGMA journal_mode = WAL")
        writer.execute("SELECT * FROM session").fetchall()
        opencode.add_session(root, "ses_kiln", [opencode.user("Why does it drift?")])
        before = {path: path.stat().st_mtime_ns for path in root.iterdir()}
        assert (root / "opencode.db-wal").stat().st_size
        backscroll("source", "add", remote.address)
        assert [row["id"] for row in answer("list")] == ["ses_kiln"]
        assert {path: path.stat().st_mtime_ns for path in root.iterdir()} == before


@pytest.mark.parametrize("fate", ["pause", "stop"])
def test_threads_outlast_their_host_and_go_on_when_it_returns(remote, home, fate):
    rollout, local = remote.rollout(), Rollout(home / ".codex").turn("Here")
    backscroll("source", "add", remote.address)
    (before,) = answer("list", "host:box")
    getattr(remote.sshd, fate)()
    local.turn("Still here")
    rollout.turn("Written meanwhile")

    result = backscroll("search", "total", "--json")
    assert "is offline" in result.stderr
    assert [(row["key"], row["offline"]) for row in json.loads(result.stdout)] == [
        (before["key"], True)
    ]
    assert answer("show", local.id, "--no-scan")["prompts"] == 2
    assert "total wrong" in backscroll("show", rollout.id, "--no-scan").stdout
    (source,) = added_sources("--no-scan")
    assert source["state"] == "offline"
    assert source["last_seen"]
    assert source["reason"] in backscroll("doctor", "--no-scan").stdout

    if fate == "pause":
        remote.sshd.resume()
    else:
        remote.sshd.start()
        remote.mount()
    wait_until(lambda: not workers_of(home))
    after = answer("show", before["key"])
    prompts = [event["text"] for event in after["events"] if event["kind"] == "user"]
    assert prompts == ["Why is the total wrong?", "Written meanwhile"]
    assert not after["offline"]


@pytest.mark.parametrize("remote", ["sshfs"], indirect=True)
class TestMounts:
    def test_a_hung_mount_keeps_one_worker_however_often_it_is_tried(self, remote, home):
        remote.rollout()
        backscroll("source", "add", remote.address)
        remote.sshd.pause()
        for _ in range(3):
            assert "does not answer" in backscroll("scan").stderr
        assert "does not answer" in backscroll("source", "add", remote.address, status=1).stderr
        wait_until(lambda: len(workers_of(home)) == 1)
        backscroll("source", "remove", remote.address)

    def test_a_dead_sshfs_and_a_strange_mount_delete_nothing(self, remote):
        rollout = remote.rollout()
        backscroll("source", "add", remote.address)
        backscroll("scan")
        remote.sshfs.kill()
        remote.sshfs.wait()
        assert "connection is lost" in backscroll("scan").stderr
        remote.unmount()
        with remote.sshd.mounted(remote.mount_point):
            assert "now holds" in backscroll("scan").stderr
        assert [row["id"] for row in answer("list", "--no-scan")] == [rollout.id]

    def test_a_link_is_followed_to_its_mount(self, remote, home):
        remote.rollout()
        (home / "link").symlink_to(remote.mount_point / ".codex")
        source = answer("source", "add", home / "link")
        assert (source["host"], source["remote_path"]) == ("box", str(remote.home / ".codex"))
        backscroll("source", "remove", home / "link")
        assert added_sources() == []


def test_a_thread_deleted_on_a_reachable_host_goes(remote):
    kept, deleted = remote.rollout(), remote.rollout()
    backscroll("source", "add", remote.address)
    assert len(answer("list")) == 2
    deleted.path.unlink()
    assert [row["id"] for row in answer("list")] == [kept.id]


@pytest.fixture
def codex(remote):
    """Only the host's login shell knows where it is."""
    with ScriptedModel() as model:
        codex = RealCodex(remote.home, model)
        (remote.sshd.home / ".profile").write_text(f"PATH={shlex.quote(str(codex.bin))}:$PATH")
        yield codex


def test_resuming_reaches_codex_in_its_folder_on_the_host(remote, codex):
    thread_id = codex.start_thread(sandbox="workspace-write")
    backscroll("source", "add", remote.address)
    with Terminal([BACKSCROLL, "resume", thread_id], cwd="/") as terminal:
        terminal.expect("It rounds twice.")
        family = psutil.Process().children(recursive=True)
        facts = [each.as_dict(["cmdline", "cwd", "environ"]) for each in family]
    agents = [each for each in facts if (each["cmdline"] or [])[1:] == ["resume", thread_id]]
    agents = [each for each in agents if "SSH_CONNECTION" in each["environ"]]
    assert {(each["cwd"], each["environ"]["CODEX_HOME"]) for each in agents} == {
        (str(codex.folder), str(codex.root))
    }


def test_an_unknown_host_key_is_not_accepted(sshd):
    sshd.known_hosts.write_text("")
    assert "Run `ssh box` once" in backscroll("source", "add", "box:", status=1).stderr
    assert sshd.known_hosts.read_text() == ""
    assert added_sources() == []


def test_a_refused_login_names_the_next_step(sshd):
    sshd.authorized_keys.write_text("")
    assert "ssh-add" in backscroll("source", "add", "box:", status=1).stderr


@pytest.mark.parametrize("host", ["-oProxyCommand=touch ran", "$(touch ran)"])
def test_a_host_name_stays_text(sshd, home, monkeypatch, host):
    monkeypatch.chdir(home)
    backscroll("source", "add", "--", f"{host}:", status=1)
    assert not (home / "ran").exists()


def test_a_synced_copy_takes_the_host_that_is_typed(tmp_path):
    rollout = Rollout(tmp_path / "copy/.codex", time=time.time()).turn("Hello")
    backscroll("source", "add", tmp_path / "copy", "--host", "gpu", "--remote-path", "/home/dev/")
    line = backscroll("resume", rollout.id, "--print").stdout
    assert "gpu" in line
    assert "/home/dev/.codex" in line
    shutil.rmtree(rollout.root)
    assert [(row["host"], row["offline"]) for row in answer("list")] == [("gpu", True)]
    backscroll("source", "remove", f"{tmp_path}/copy/")
    assert answer("list") == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["add", "absent"], "no such file"),
        (["add", "file"], "not a folder"),
        (["add", ""], "Name a folder"),
        (["add", os.fsdecode(b"\xff")], "not valid text"),
        (["add", "box:absent"], "no such file"),
        (["add", "box:", "--host", "other"], "already"),
        (["add", "folder", "--remote-path", "/a"], "needs a host"),
        (["remove", "folder"], "not a source"),
        (["remove", "~"], "always a source"),
    ],
)
def test_a_mistake_gets_a_message(sshd, home, monkeypatch, arguments, message):
    monkeypatch.chdir(home)
    (home / "file").touch()
    (home / "folder").mkdir()
    assert message in backscroll("source", *arguments, status=1).stderr
