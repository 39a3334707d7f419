from contextlib import closing

from backscroll_scanner.reader_kit.reader import Home
from backscroll_scanner.readers.kilo import READER
from tests.support.histories import kilo, opencode
from tests.support.histories.opencode import TOKEN, user
from tests.support.reading import Follower, read_all


def test_it_resumes_with_its_own_program_and_variable(home, tmp_path):
    root = kilo.write(home)
    command = READER.resume_command(read_all(READER, root)["ses_pots"].thread)
    assert (command.argv, command.env) == (("kilo", "--session", "ses_pots"), {})
    env = {"KILO_DB": str(root / "kilo.db")}
    assert READER.resume_command(read_all(READER, tmp_path, env)["ses_pots"].thread).env == env


def test_a_chat_in_two_databases_is_one_thread(home):
    root = kilo.write(home)
    opencode.add_session(root, "ses_pots", [user("Stale")], database="opencode-dev.db")
    opencode.add_session(root, "ses_preview", [user("Try")], database="kilo-beta.db")
    titles = {name: each.thread.title for name, each in read_all(READER, root).items()}
    assert titles == {"ses_pots": "Glaze the pots", "ses_preview": "Try"}


def test_its_own_tables_are_known_and_logins_stay_in_them(home):
    follower = Follower(READER, root := kilo.write(home))
    with closing(opencode.connect(root, "kilo.db")) as writer:
        writer.execute("CREATE TABLE kilo_board AS SELECT ? AS note", (TOKEN,))
    pots = follower.scan()["ses_pots"]
    assert (follower.root.unread, pots.entry.files) == ({}, ())
    assert TOKEN not in repr((pots, pots.cursor, pots.entry, follower.root.memos))


def test_the_extensions_older_store_is_named(home):
    root = home / ".config/VSCodium/User/globalStorage/kilocode.kilo-code"
    (root / "tasks/17").mkdir(parents=True)
    follower = Follower(READER, root)
    assert str(root) in READER.roots(Home(str(home)))
    assert (follower.scan(), list(follower.root.unread.values())) == ({}, [1])
