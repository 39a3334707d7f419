from tests.support.command import backscroll, write_settings
from tests.support.histories.codex import Rollout


def test_it_says_what_is_wrong_and_nothing_private(home, monkeypatch):
    rollout = Rollout(home / ".codex", cwd="/zebra", branch="zebra", cli_version="1.2.3-zebra")
    rollout.raw(b"{zebra\n").record("zebra", {}).turn("zebra", "zebra")
    write_settings(f"[[sources]]\npath = '{home / 'zebra'}'\nhost = 'zebra'")
    result = backscroll("doctor", "--report")
    for fact in ("codex: 1 threads, version 1.2.3", "1 x .jsonl: broken JSON", "offline"):
        assert fact in result.stdout
    for private in ("zebra", home.name, rollout.id):
        assert private not in result.stdout + result.stderr
