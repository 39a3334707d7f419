"""What holds for every agent inside an editor, from the scan to the export and the resume."""

import logging
import os
from contextlib import closing

import pytest

from backscroll.keeping.keeper import NothingToCopy
from backscroll.library.library import Library
from backscroll.resume import checks, handoff, ways
from backscroll.resume.options import ResumeOptions
from backscroll.sharing.contract import event_json
from tests.support.command import backscroll
from tests.support.histories import antigravity, cursor, vscode
from tests.support.waiting import wait_until


@pytest.fixture
def library():
    with closing(Library()) as library:
        yield library


def test_no_login_key_or_draft_leaves_an_editors_folder(home, library, tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    for history in (vscode, cursor, antigravity):
        history.write(home)
    cursor.add_transcript(home / ".cursor", "warp", cursor.typed("Count the warp"))
    cursor.put(cursor.storage(home), cursor.chat_rows("only-rows", {"type": 1, "text": "Weave"}))
    theirs = set(home.rglob("*"))
    assert library.scan() == []
    threads, seen = library.threads(), []
    assert len(threads) == 6
    for thread in threads:
        events = library.events(thread)
        seen += [thread, library.entry(thread), *map(event_json, events)]
        seen += [library.fetching.record(thread, event.place) for event in events if event.place]
        if thread.id == "only-rows":
            with pytest.raises(NothingToCopy):
                library.keeper.keep(thread)
        else:
            library.keeper.keep(thread)
            library.keeper.unpack(thread.key, tmp_path / thread.key)
    seen += [backscroll("export", t.key, "--no-scan").stdout for t in threads if t.id == "warp"]
    assert library.scan() == library.problems() == []
    ours = (set(home.rglob("*")) - theirs) | set(tmp_path.rglob("*"))
    seen += [path.read_bytes() for path in ours if path.is_file()]
    assert "Count the warp" in repr(seen)
    assert vscode.SECRET not in repr(seen) + caplog.text


def test_a_watched_chat_moves_from_its_transcript_to_the_database(home, library):
    cursor.write(home)
    library.watch(lambda _: None)
    wait_until(lambda: len(library.threads()) == 2)
    rows = cursor.chat_rows("weft", {"type": 1, "text": "Weave"}, {"type": 2, "text": "Woven."})
    cursor.put(cursor.storage(home), rows)
    wait_until(lambda: library.thread("weft").events == 2)
    assert len(library.threads()) == 2


@pytest.mark.skipif(os.name == "nt", reason="the stand-in for the editor is a shell script")
def test_resume_opens_the_editor_and_names_the_chat(home, library, tmp_path, monkeypatch):
    chat = vscode.session(vscode.request("Weave", **vscode.DONE))
    vscode.add_chat(home / ".config/Code/User", "t.json", chat, workspace=tmp_path.as_uri())
    (editor := tmp_path / "code").write_text(
        '#!/bin/sh\necho "$@" > "$0.new"; mv "$0.new" "$0.ran"'
    )
    editor.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    library.scan()
    thread, options = library.thread("t"), ResumeOptions()
    assert ways.ways_for(thread)[0].label == "In VS Code"
    assert checks.check(thread, "terminal", options) == []
    told = handoff.open_in_terminal(thread, options, library.settings)
    assert told == "In VS Code, run “Chat: Show Chats” and pick “Weave”."
    wait_until((tmp_path / "code.ran").exists)
    assert (tmp_path / "code.ran").read_text() == f"{tmp_path}\n"
