"""From `backscroll source add` to a resumed thread, by SFTP and through a mount."""

import pytest

from tests.support.engine import say, sh, text_of
from tests.support.programs import install
from tests.support.remote import remote  # noqa: F401 (a fixture)
from tests.support.sshd import sshd  # noqa: F401 (a fixture)


@pytest.fixture
def far(bench, remote):  # noqa: F811
    """A thread on the host, whose `codex` says where and how it was run."""
    bench.folder = remote.home / "shop"
    bench.folder.mkdir()
    rollout = remote.rollout(cwd=bench.folder)
    script = 'printf "<%s>" "$PWD" "$CODEX_HOME" "${SSH_CONNECTION%% *}" "$@"'
    program = install(remote.sshd.home / "bin", "codex", script)
    (remote.sshd.home / ".profile").write_text(f"PATH={program.parent}:$PATH")
    remote.mount()
    bench.add_source(remote.address)
    return rollout


def test_the_engine_acts_on_the_host_and_leaves_the_original_alone(bench, far):
    original = far.path.read_bytes()
    bench.script(sh('echo "${SSH_CONNECTION%% *} $PWD"'), say("Done."))
    answer = bench.resume(far.id, "Where are you?")
    assert answer["reply"] == "Done."
    assert "Why is the total wrong?" in text_of(bench.requests[0])
    assert bench.outputs(answer["id"]) == [f"127.0.0.1 {bench.folder}\n"]
    assert bench.ask("show", answer["key"])["parent_id"] == far.id
    assert far.path.read_bytes() == original


def test_a_terminal_gets_the_hosts_paths_until_the_host_is_down(bench, far, remote):  # noqa: F811
    expected = f"<{bench.folder}><{remote.home}/.codex><127.0.0.1><resume><{far.id}>"
    line = bench.ask("resume", far.id, "--print")["command"]
    printed = bench.run(["sh", "-c", line], cwd="/")
    resume = bench.argv(far.id)[:3]
    assert expected in printed.stdout
    assert expected in bench.run(resume).stdout

    remote.sshd.stop()
    for argv in (resume, bench.argv(far.id, "Hello?")):
        refused = bench.run(argv)
        assert (refused.returncode, refused.stdout) == (1, "")
        assert "box is offline" in refused.stderr
