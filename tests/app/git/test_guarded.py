"""What holds wherever git is run. Each kind of machine inherits the contract."""

import os
import shutil
import subprocess
from contextlib import suppress

import pytest

from backscroll.git.guarded import Git, GitFailed
from backscroll.system.machine import Machine, NoAnswer
from tests.support.programs import install
from tests.support.sshd import sshd  # noqa: F401 (a fixture)

SIGNED = "gpgsig -----BEGIN PGP SIGNATURE-----\n x\n -----END PGP SIGNATURE-----\n\n"
QUESTIONS = [
    ("log", "-p", "-m"),
    ("show",),
    ("blame", "--", "a.txt"),
    ("diff", "HEAD~"),
    ("status",),
    ("ls-files", "--modified"),
    ("cat-file", "-p", "HEAD:a.txt"),
    ("merge-base", "HEAD", "HEAD~"),
    ("worktree", "add", "--no-checkout", "../other"),
    ("reset", "--hard"),
]


def plain(folder, *arguments, **options):
    argv = ["git", "-c", "user.name=Dev", "-c", "user.email=dev@example.com", *arguments]
    return subprocess.check_output(argv, cwd=folder, text=True, **options).strip()


def commit(folder, content):
    if not folder.exists():
        plain(folder.parent, "init", "-q", folder)
    (folder / ".gitattributes").write_text("a.txt filter=x diff=x\nb.txt filter=odd=name diff=y\n")
    for name in ("a.txt", "b.txt"):
        (folder / name).write_bytes(content)
    plain(folder, "add", ".", stderr=subprocess.DEVNULL)
    plain(folder, "commit", "-qm", "Change")


def set_traps(folder, program):
    """They are in an included file, and the files look touched, so that git reads them."""
    names = (
        "core.fsmonitor core.pager pager.log diff.external diff.x.textconv diff.y.command "
        "filter.x.clean filter.x.smudge filter.odd=name.process gpg.program"
    )
    settings = dict.fromkeys(names.split(), program) | {
        "filter.x.required": "true",
        "log.showSignature": "true",
        "format.pretty": "%H %G?",
        "diff.submodule": "diff",
        "submodule.recurse": "true",
        "status.submoduleSummary": "true",
    }
    for name, value in settings.items():
        plain(folder, "config", "--file", ".git/more", name, value)
    plain(folder, "config", "include.path", "more")
    for hook in ("post-checkout", "post-index-change", "reference-transaction"):
        shutil.copy(program, folder / ".git/hooks" / hook)
    for name in ("a.txt", "b.txt"):
        os.utime(folder / name, (1e9, 1e9))


class Contract:
    @pytest.fixture
    def shop(self, home):
        commit(home / "it's $(a) shop", b"one\n")
        return home / "it's $(a) shop"

    @pytest.fixture
    def git(self, machine, shop):
        return Git(machine, str(shop))

    def test_nothing_that_a_repository_or_its_submodule_configures_is_run(self, home, shop, git):
        for content in (b"two\n", b"three\n"):
            commit(shop / "inner", content)
            commit(shop, content)
        signed = plain(shop, "cat-file", "commit", "HEAD").replace("\n\n", f"\n{SIGNED}")
        head = plain(shop, "hash-object", "-wt", "commit", "--stdin", input=signed)
        plain(shop, "update-ref", "HEAD", head)
        program = install(home, "trap", f'echo "$0 $*" >> {home}/ran; exit 1')
        set_traps(shop, program)
        set_traps(shop / "inner", program)
        answers = {question[0]: git.output(*question) for question in QUESTIONS}
        assert not (home / "ran").exists(), (home / "ran").read_text()
        assert all("three" in answers[name] for name in ("log", "show", "blame", "diff"))
        subprocess.run(["git", "show"], cwd=shop, capture_output=True, check=False)
        assert (home / "ran").exists()

    def test_a_partial_clone_fetches_nothing(self, home, shop, machine):
        plain(shop, "config", "uploadpack.allowFilter", "true")
        plain(home, "clone", "-qn", "--filter=blob:none", shop.as_uri(), "partial")
        plain(home / "partial", "config", "protocol.file.allow", "always")
        with pytest.raises(GitFailed):
            Git(machine, str(home / "partial")).output("show", "HEAD:a.txt")
        assert plain(home / "partial", "show", "HEAD:a.txt") == "one"

    def test_a_reset_writes_only_in_its_own_folder(self, home, shop, git):
        (home / "a.txt").write_text("mine")
        plain(shop, "config", "core.worktree", home)
        git.output("reset", "--hard")
        assert (home / "a.txt").read_text() == "mine"

    def test_a_large_output_comes_byte_for_byte(self, shop, git):
        commit(shop, content := b"caf\xe9\r\n\0" * 500_000)
        assert git.output("show", "HEAD:a.txt").encode(errors="surrogateescape") == content

    def test_a_failure_gives_gits_status_and_words(self, git):
        assert git.run("rev-parse", "-q", "--verify", "nothing").returncode == 1
        with pytest.raises(GitFailed, match="nothing"):
            git.output("log", "nothing")

    def test_a_git_that_hangs_is_given_up(self, shop, git):
        plain(shop, "config", "include.path", "pipe")
        os.mkfifo(pipe := shop / ".git/pipe")
        with pytest.raises(NoAnswer):
            git.run("log", seconds=0.5)
        with suppress(OSError):  # frees a git that still waits on the host
            descriptor = os.open(pipe, os.O_WRONLY | os.O_NONBLOCK)
            pipe.unlink()
            os.close(descriptor)

    def test_a_command_that_is_not_known_to_be_inert_is_refused(self, git):
        with pytest.raises(KeyError):
            git.run("fetch")


class TestHere(Contract):
    @pytest.fixture
    def machine(self):
        return Machine()


class TestOnAHost(Contract):
    @pytest.fixture
    def machine(self, sshd):  # noqa: F811
        return Machine(sshd.host)
