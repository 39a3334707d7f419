import shutil

import pytest

from backscroll.errors import UserError
from backscroll.library.library import Library
from backscroll.library.selection import select
from backscroll_scanner import snapshot
from backscroll_scanner.index.query import parse
from backscroll_scanner.model import Kind, State
from backscroll_scanner.places import place_of, project_of
from tests.support.command import write_settings
from tests.support.histories.codex import PNG, Rollout
from tests.support.indexing import noise, thread_named
from tests.support.real_codex import git, make_repository
from tests.support.resuming import wait_until


@pytest.fixture
def library():
    with Library() as library:
        yield library


def scanned(library):
    library.reload_settings()
    library.scan()
    return {thread.title: thread for thread in library.threads()}


def test_a_selection_says_what_each_filter_alone_hides(home, library):
    root = home / ".codex"
    Rollout(root, branch="fix").turn("shown").spawn(branch="fix").turn("child")
    Rollout(root, branch="fix").turn("put away").archive()
    Rollout(root).turn("elsewhere")
    Rollout(root).turn("hidden twice").archive()
    library.scan()
    selection = select(library.threads(), parse("branch:fix"), everything=False, spawned=False)
    assert [thread.title for thread in selection.threads] == ["shown"]
    hidden = {by: [thread.title for thread in some] for by, some in selection.hidden.items()}
    assert hidden == {"branch:fix": ["elsewhere"], "archived": ["put away"], "spawned": ["child"]}


def test_running_is_worked_out_when_asked_and_an_unchanged_thread_stays_itself(home, library):
    rollout = Rollout(home / ".codex").prompt("open")
    Rollout(rollout.root).turn("closed")
    before, after = scanned(library), scanned(library)
    assert (after["open"].state, after["open"].cause) == (State.RUNNING, None)
    assert all(before[title] is after[title] for title in ("open", "closed"))
    rollout.time = 1e9
    rollout.age()
    assert scanned(library)["open"].state is State.INTERRUPTED


def test_a_snapshot_is_of_one_moment_though_a_scan_commits_meanwhile(home, library, monkeypatch):
    rollout = Rollout(home / ".codex").prompt("First").fail("Out of credit")
    thread, build = scanned(library)["First"], snapshot.build

    def build_after_a_scan(*arguments):
        rollout.path.write_bytes(rollout.path.read_bytes().replace(b"First", b"Rewritten"))
        assert "Rewritten" in scanned(library)
        return build(*arguments)

    monkeypatch.setattr(snapshot, "build", build_after_a_scan)
    assert library.snapshot(thread).last_prompt == "First"


def test_what_the_index_does_not_hold_is_fetched_even_after_compression(home, library):
    output = noise(3 << 20)
    rollout = Rollout(home / ".codex").prompt("Look", image=PNG).command("cat", output)
    library.scan()
    rollout.archive().compress()
    thread = scanned(library)["Look"]
    prompt, call = (e for e in library.events(thread) if e.kind in (Kind.USER, Kind.TOOL))
    assert library.fetching.image(thread, prompt.images[0]) == PNG
    assert b"exec_command" in library.fetching.record(thread, call.place)
    assert len(call.output) < len(output)
    assert library.fetching.whole_text(thread, call).endswith(output)
    rollout.path.unlink()
    with pytest.raises(UserError, match="no such file"):
        library.fetching.record(thread, call.place)


def test_overlapping_sources_give_one_thread_until_the_last_is_removed(tmp_path, library):
    rollout = Rollout(tmp_path / "old/.codex").turn("Go")
    (tmp_path / "link").symlink_to(rollout.root)
    paths = [tmp_path / "old", rollout.root, tmp_path / "link"]
    keys = []
    for sources in (paths, paths[2:], []):
        write_settings("".join(f"[[sources]]\npath = '{path}'\n" for path in sources))
        scanned(library)
        keys.append([(thread.key, thread.prompts) for thread in library.threads()])
    assert keys == [keys[0][:1], keys[0][:1], []]
    assert keys[0][0][1] == 1


def test_a_missing_source_keeps_its_threads(tmp_path, library):
    Rollout(tmp_path / "disk/.codex").turn("Go")
    write_settings(f"[[sources]]\npath = '{tmp_path / 'disk'}'")
    assert not scanned(library)["Go"].offline
    (tmp_path / "disk").rename(tmp_path / "away")
    (warning,) = library.scan()
    assert "offline" in warning
    assert library.threads()[0].offline
    (tmp_path / "away").rename(tmp_path / "disk")
    assert not scanned(library)["Go"].offline


def test_a_source_that_is_added_while_watching_is_scanned(tmp_path, library):
    Rollout(tmp_path / ".codex").turn("Go")
    library.watch(lambda status: None)
    write_settings(f"[[sources]]\npath = '{tmp_path}'")
    library.reload_settings()
    assert wait_until(library.threads)[0].origin.path == str(tmp_path / ".codex")


def test_clones_and_removed_worktrees_are_one_project(home, library):
    shop, clone = make_repository(home / "shop"), make_repository(home / "clone")
    git(shop, "remote", "add", "origin", "https://dev:secret@example.com/Acme/shop.git")
    git(clone, "remote", "add", "origin", "git@example.com:acme/shop")
    git(shop, "worktree", "add", "-b", "spike", str(home / "spike"))
    folders = [shop, clone, home / "spike", shop / ".agent/worktrees/long-gone"]
    rollouts = [Rollout(home / ".codex", cwd=f, remote=None).turn(f.name) for f in folders]
    library.scan()
    shutil.rmtree(home / "spike")
    rollouts[2].turn("More")
    threads = scanned(library)
    assert {project_of(thread).id for thread in threads.values()} == {"example.com/acme/shop"}
    assert [place_of(thread) for thread in threads.values()] == list(threads)
    assert "secret" not in threads["shop"].remote_url


def test_a_worktree_that_an_agent_keeps_in_the_home_folder_does_not_make_that_a_project():
    assert project_of(thread_named(cwd="/home/dev/.agent/worktrees/1a2b/shop")).name == "shop"
