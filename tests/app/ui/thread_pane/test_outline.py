import pytest
from PySide6.QtCore import QPoint, Qt

from backscroll_scanner.index.transcript import Transcript
from tests.support import screen
from tests.support.histories.codex import Rollout


def outline_of(reader, rollout):
    reader.open(rollout)
    reader.press("Ctrl+Shift+O")
    tab = reader.pane.side_panel.tab
    reader.wait(lambda: tab.list.rows)
    return tab


def shown(tab):
    return [(row.words, row.files, row.outcome.label) for row in tab.list.rows]


@pytest.fixture
def varied(rollout):
    rollout.prompt("Round once").reply("Looking", "commentary").patch("src/cart.py")
    rollout.reply("Rounded").complete().compact("The gist").set_branch("fix/tax")
    rollout.turn("Regretted").roll_back().prompt("Now the tax").command("make", "").abort()
    return rollout.prompt("Again").fail()


def test_it_lists_prompts_with_what_came_of_them_and_what_lies_between(reader, varied):
    tab = outline_of(reader, varied)
    first, compaction, branch, *rest = shown(tab)
    assert first == ("Round once", ("src/cart.py",), "Answered")
    assert compaction[0] == "Context compacted"
    assert "fix/tax" in branch[0]
    assert [outcome for _, _, outcome in rest] == ["Undone", "Stopped by you", "Usage limit"]
    assert all(row.time for row in tab.list.rows)


def test_a_branch_that_only_a_command_tells_of_is_listed(reader, rollout):
    rollout.prompt("Branch off").reply("At once", "commentary").command("git switch -c fix/tax")
    tab = outline_of(reader, rollout.complete())
    assert shown(tab) == [
        ("Branch off", (), "No final answer"),
        ("Now on fix/tax (inferred)", (), ""),
    ]


def test_it_follows_the_scroll_and_jumps_on_a_click(reader, long_rollout):
    tab = outline_of(reader, long_rollout)
    assert tab.list.current.words == "Question 299."
    reader.view.setFocus()
    reader.press("Home")
    assert tab.list.current.words == "Question 0."
    reader.press("PgDown", "PgDown", "PgDown", "PgDown", "PgDown")
    top, _ = next(reader.view.scroller.visible())
    assert tab.list.current.words == f"Question {top.position // 4}." != "Question 0."
    assert tab.list.current in tab.list.visible_rows()
    row = tab.list.visible_rows()[1]
    screen.click_row(reader.qtbot, tab.list, row)
    assert reader.has_in_view(row.words)
    assert tab.list.current == row


def test_typing_filters_and_the_keys_jump(reader, long_rollout):
    tab = outline_of(reader, long_rollout)
    reader.qtbot.keyClicks(tab.field, "17. QUEST")
    assert [row.words for row in tab.list.rows] == [f"Question {n}." for n in (17, 117, 217)]
    reader.press("Return")
    assert reader.has_in_view("Question 217.")
    reader.press("Up", "Up")
    assert reader.has_in_view("Question 17.")
    reader.qtbot.keyClicks(tab.field, "x")
    assert tab.note.isVisible()


def test_down_from_the_filter_goes_to_an_only_match(reader, long_rollout):
    tab = outline_of(reader, long_rollout)
    reader.qtbot.keyClicks(tab.field, "117.")
    reader.press("Down")
    assert reader.has_in_view("Question 117.")


def test_the_switch_leaves_prompts_and_final_answers(reader, varied):
    tab = outline_of(reader, varied)
    reader.qtbot.mouseClick(tab.switch, Qt.MouseButton.LeftButton, pos=QPoint(8, 8))
    reader.view.setFocus()
    reader.press("Home")
    assert reader.has_in_view("Rounded")
    for hidden in ("Looking", "cart.py", "compacted", "Regretted", "make"):
        assert hidden not in reader.text
    reader.press("O")
    assert not tab.switch.isChecked()
    reader.sees("Looking")


def test_a_growing_thread_is_read_from_its_last_turn(reader, long_rollout, monkeypatch):
    tab = outline_of(reader, long_rollout)
    events, starts = Transcript.events, []
    monkeypatch.setattr(Transcript, "events", lambda *a: starts.append(a[1]) or events(*a))
    long_rollout.prompt("More").patch("a.py").reply("Done").complete()
    reader.wait(lambda: shown(tab)[-1] == ("More", ("a.py",), "Answered"))
    assert len(tab.list.rows) == 301
    assert min(starts) > 1000


def test_a_rewritten_history_of_the_same_shape_is_read_afresh(reader, rollout, home):
    tab = outline_of(reader, rollout.turn("One").turn("Two"))
    Rollout(home / "elsewhere", rollout.id).turn("Three").turn("Four").path.replace(rollout.path)
    reader.wait(lambda: [row.words for row in tab.list.rows] == ["Three", "Four"])
