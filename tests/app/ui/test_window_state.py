from backscroll.library.library import Library
from backscroll.ui import background
from backscroll.ui.window_state import WindowState
from tests.support.indexing import run_sql
from tests.support.screen import wait


def test_an_index_that_is_damaged_at_the_start_is_rebuilt_without_a_word(qtbot, write):
    write("Still here")
    with Library() as library:
        library.scan()
    run_sql("UPDATE threads SET summary = x'c1'")
    with Library() as library:
        state, complaints = WindowState(library), []
        state.complained.connect(complaints.append)
        state.start()
        wait(qtbot, lambda: state.threads)
        state.close()
        background.finish(10)
    assert [thread.title for thread in state.threads.values()] == ["Still here"]
    assert complaints == []
