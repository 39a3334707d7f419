from backscroll_scanner.index.query import parse


def count(reader):
    return reader.pane.find_bar.count.text()


def highlighted(reader):
    parts = reader.view.sheets[reader.view.current].parts
    return [part.document.cursor(*span).selectedText() for part in parts for span in part.matches]


def test_a_hit_is_unfolded_from_the_middle_of_a_long_output(reader, rollout):
    output = "hay\n" * 900 + "😀 the Straße needle\n" + "hay\n" * 900
    rollout.prompt("Go").command("one").command("two", output).reply("Done").complete()
    for turn in range(40):
        rollout.turn(f"Later {turn}")
    reader.open(rollout, parse("NEEDLE strasse").words, 2)

    assert reader.has_in_view("needle")
    assert highlighted(reader) == ["Straße", "needle"]
    reader.wait(lambda: count(reader) == "1 of 1")


def test_find_steps_through_hits_and_wraps(reader, long_rollout):
    reader.open(long_rollout)
    reader.press("Home", "Ctrl+F")
    reader.pane.find_bar.field.setText("second output 29")
    reader.wait(lambda: count(reader) == "1 of 11")
    assert reader.has_in_view("second output 29.")
    reader.press("Return")
    reader.wait(lambda: count(reader) == "2 of 11")
    assert reader.has_in_view("second output 290.")
    reader.press("Shift+F3", "Shift+Return")
    reader.wait(lambda: count(reader) == "11 of 11")

    reader.press("Esc")
    assert not reader.pane.find_bar.isVisible()
    assert reader.view.hasFocus()
    assert highlighted(reader) == []


def test_find_visits_the_far_matches_of_one_long_reply(reader, rollout):
    reader.open(
        rollout.turn("Go", "pin one\n\n" + "filler\n\n" * 80 + "pin two"), parse("pin").words, 1
    )
    reader.wait(lambda: count(reader) == "1 of 1")
    assert not reader.has_in_view("pin two")
    reader.press("F3")
    assert reader.has_in_view("pin two")
    reader.press("F3")
    assert reader.has_in_view("pin one")


def test_a_hit_in_the_address_of_a_link_is_shown(reader, rollout):
    reader.open(rollout.turn("Go", "[here](https://example.com/zebra)"), parse("zebra").words, 1)
    assert highlighted(reader) == ["zebra"]


def test_hits_are_counted_again_as_the_thread_grows(reader, rollout):
    reader.open(rollout.turn("Hello"))
    reader.press("Ctrl+F")
    reader.qtbot.keyClicks(reader.pane.find_bar.field, "Eject (")
    reader.wait(lambda: count(reader) == "No hits")
    rollout.turn("eject (now)")
    reader.wait(lambda: count(reader) == "1 hit")


def test_the_same_result_again_does_not_move_the_view(reader, long_rollout):
    words = parse("question").words
    reader.open(long_rollout, words, 40)
    reader.press("PgDown", "PgDown")
    before = list(reader.view.scroller.visible())
    reader.open(long_rollout, words, 40)
    assert list(reader.view.scroller.visible()) == before


def test_chips_count_and_step(reader, long_rollout):
    reader.open(long_rollout)
    chips = reader.pane.chips
    labels = [
        each.label.text() for each in (chips.prompts, chips.replies, chips.tools, chips.errors)
    ]
    assert labels == ["You 300", "Agent 300", "Tools 600", "Errors 2"]
    chips.errors.previous.click()
    assert reader.has_in_view("second output 200.")
    reader.press("E")
    assert reader.has_in_view("second output 50.")
    reader.press("Shift+K", "Shift+K")
    assert reader.view.accessibleDescription().startswith("You\nQuestion 49.")


def test_a_hit_stays_in_view_when_the_failure_card_takes_room(reader, rollout):
    reply = "filler\n\n" * 15 + "needle" + "\n\nfiller" * 30
    rollout.turn("Go", reply).prompt("Push").command("git push", "denied", 1).fail()
    reader.open(rollout, parse("needle").words, 1)
    reader.wait(reader.pane.failure.isVisible)
    reader.pane.resize(700, 560)
    reader.wait(lambda: reader.view.height() < 300)
    assert reader.has_in_view("needle")
