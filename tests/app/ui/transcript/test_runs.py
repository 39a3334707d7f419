import pytest

from backscroll.ui.transcript import runs, wording
from backscroll.ui.transcript.tables import split_at_large_tables
from backscroll_scanner.model import Action, Event, Kind, Status


def command(line, **fields):
    return Event(Kind.TOOL, action=Action.RUN, input=line, **{"status": Status.OK} | fields)


@pytest.mark.parametrize(
    ("line", "deed", "looks"),
    [
        ("cd web && CI=1 npm run build | tail -5", ("Ran", ("npm run build",)), (0, 0)),
        ("git status --short\n.venv/bin/pytest -q", ("Ran", ("git status", "pytest")), (0, 0)),
        ("python - <<'END'\nimport os\nEND", ("Ran", ("python",)), (0, 0)),
        ("for f in *.c; do cc $f; done", ("Ran", ("cc",)), (0, 0)),
        ("sed -n 1,9p src/cart.py 2>/dev/null", ("Read", ("cart.py",)), (1, 0)),
        ("rg -n total src | head", ("Searched", ("total",)), (0, 1)),
        ("grep -A 5 total x", ("Searched", ("total",)), (0, 1)),
        (r"find . \( -name a \) -print", ("Searched", (".",)), (0, 1)),
        ("sed -i s/a/b/ x", ("Ran", ("sed -i s/a/b/ x",)), (0, 0)),
        ("cat a > b", ("Ran", ("cat a > b",)), (0, 0)),
        ("echo 'unclosed", ("Ran", ("echo 'unclosed",)), (0, 0)),
    ],
)
def test_a_command_is_named_or_counted_by_what_it_does(line, deed, looks):
    tally = runs.Tally.of([command(line)])
    assert (tally.deeds, (tally.reads, tally.searches)) == ((deed,), looks)


def test_a_declined_command_did_not_run():
    assert runs.Tally.of([command("make", status=Status.FAILED, declined=True)]).deeds == ()


def test_an_edit_that_failed_is_not_called_done():
    edit = Event(Kind.TOOL, action=Action.EDIT, input="src/a.py", status=Status.FAILED)
    assert runs.Tally.of([edit]).deeds == (("Tried to edit", ("a.py",)),)


def test_a_thought_is_previewed_with_its_title_set_apart():
    assert wording.preview("**Rounding**\n\nIt happens **twice**.") == "Rounding: It happens twice."


def test_names_give_way_evenly_in_a_narrow_line():
    deeds = [runs.Deed("Edited", ("a.py", "b.py", "c.py")), runs.Deed("Ran", ("make", "pytest"))]
    said = runs.fitted(deeds, len, 31)
    assert said == [("Edited", "a.py +2"), ("Ran", "make +1")]


def test_the_lines_of_a_script_stay_apart():
    assert wording.subject(command("make \\\n  all\n\nls"), None) == "make all ↵ ls"


def test_only_a_large_table_outside_code_is_set_as_plain_columns():
    def table(rows):
        return "| n | square |\n|--:|---|\n" + "\n".join(f"| {n} | {n * n} |" for n in range(rows))

    for kept in (table(70), f"```\n{table(500)}\n```"):
        assert list(split_at_large_tables(kept)) == [(kept, False)]
    before, (columns, is_table), after = split_at_large_tables(f"Look:\n\n{table(500)}\n\nSo.")
    assert (before, is_table, after[0].strip()) == (("Look:", False), True, "So.")
    assert columns.splitlines()[:3] == ["n    square", "───  ──────", "0    0"]
    assert columns.endswith("499  249001")
