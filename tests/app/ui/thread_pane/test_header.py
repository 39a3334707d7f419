import pytest
from msgspec.structs import replace
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QMenu

from backscroll_scanner.index.query import parse
from tests.support.histories.codex import START, Rollout
from tests.support.screen import click, thread_with_id


def test_it_names_project_branch_model_and_tokens(reader, rollout):
    rollout.prompt("Fix <b>it</b>").command("git checkout -b fix/cart").tokens(12_345).complete()
    reader.open(rollout)
    header = reader.pane.header
    assert header.title.text() == "Fix <b>it</b>"
    assert "<b>" not in header.title.toolTip()
    assert (header.project.words, header.branch.words) == ("shop", "fix/cart (inferred)")
    assert "recorded main" in header.branch.toolTip()
    assert not header.host.isVisible()
    assert "Codex · gpt-5.5" in header.details.text()
    assert "12.3k tokens (12.3k in)" in header.details.text()


def test_a_pull_request_opens_on_a_click_if_it_is_on_the_web(reader, rollout, monkeypatch):
    opened, url = [], "https://git.example.com/acme/shop/pull/12"
    monkeypatch.setattr(QDesktopServices, "openUrl", opened.append)
    reader.open(rollout.turn("Hello"))
    reader.pane.update_thread(replace(reader.pane.shown, pull_requests=(url, "file:///bin/sh")))
    link = reader.pane.header.links.to_pull_requests
    assert (link.words, opened) == ("Pull request 12", [])
    click(reader.qtbot, link)
    assert [each.toString() for each in opened] == [url]


@pytest.mark.parametrize("branch", ["main-2", "main"])
def test_a_click_on_a_fact_searches_for_its_like(reader, rollout, home, branch):
    other = Rollout(
        home / ".codex", time=START + 99, branch=branch, remote="git@h:a/b.git", cwd="/b"
    )
    thread_with_id(reader.qtbot, reader.state, other.turn("Other").id)
    reader.open(rollout.turn("Hello"))
    for fact in (reader.pane.header.branch, reader.pane.header.project):
        with reader.qtbot.waitSignal(reader.state.query_requested) as request:
            fact.click()
        library = reader.state.library
        hits = library.find(parse(request.args[0])).hits(library.threads())
        assert [hit.thread.id for hit in hits] == [rollout.id]


def test_parents_and_forks_link_to_each_other(reader, rollout):
    header, state = reader.pane.header, reader.state
    reader.open(rollout.turn("The original"))
    parent, forks = reader.pane.shown, header.links.to_children["fork"]
    fork = rollout.fork().turn("One way")
    rollout.turn("Meanwhile").fork().turn("Another way")
    reader.wait(lambda: forks.words == "2 forks")
    forks.click()
    menu = next(each for each in header.findChildren(QMenu) if each.isVisible())
    with reader.qtbot.waitSignal(state.thread_requested) as request:
        menu.actions()[0].trigger()
    menu.close()
    assert state.threads[request.args[0]].parent_key == parent.key

    reader.open(fork)
    assert header.links.to_parent.words == "Forked from The original"
    with reader.qtbot.waitSignal(state.thread_requested) as request:
        header.links.to_parent.click()
    assert request.args == [parent.key]


def test_notices_name_skipped_lines_an_offline_source_and_a_kept_copy(reader, rollout):
    notices = reader.pane.notices
    reader.open(rollout.turn("Hello"))
    assert not notices.isVisible()
    rollout.raw(b"{broken\n").turn("Again")
    reader.wait(lambda: "1 line could not be read" in notices.label.text())
    assert "broken JSON" in notices.label.text()
    thread_with_id(reader.qtbot, reader.state, rollout.id)  # or a later row would replace ours

    reader.pane.update_thread(replace(reader.pane.shown, offline=True, kept=True))
    reader.wait(lambda: "is offline" in notices.label.text())
    assert "the copy that Backscroll kept" in notices.label.text()


def test_long_names_do_not_widen_the_pane(reader, home):
    rollout = Rollout(home / ".codex", branch="b" * 900, cwd="/" + "d" * 900, model="m" * 900)
    reader.open(rollout.turn("t" * 900))
    assert reader.pane.minimumSizeHint().width() < 400


def test_an_earlier_failure_opens_in_the_inspector(reader, rollout):
    reader.open(rollout.prompt("First").fail().turn("Second"))
    assert not reader.pane.failure.isVisible()
    reader.click("Show what led to this")
    reader.wait(lambda: reader.pane.failure.inspector)
    assert reader.pane.failure.snapshot.last_prompt == "First"


def test_without_a_thread_nothing_is_offered(reader, rollout):
    reader.open(rollout.turn("Hello"))
    reader.pane.show_thread(None)
    assert not reader.view.isVisible()
    assert not any(action.isEnabled() for action in reader.pane.actions())
