"""A made-up Kilo history."""

from tests.support.histories.opencode import add_session, assistant, bash, text, user


def write(home):
    root = home / ".local/share/kilo"
    messages = [
        user("Glaze the pots"),
        assistant(bash("git switch -c glaze", 0), finish="tool-calls"),
        assistant(text("Glazed.")),
    ]
    add_session(root, "ses_pots", messages, database="kilo.db")
    return root
