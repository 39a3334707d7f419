import pytest

from backscroll.errors import UserError
from backscroll.provenance.lookup import blame, pasted_hits
from tests.support.shop import ROUNDING, TAX, Shop, scanned

PULL = "https://github.com/acme/shop/pull/47"


@pytest.fixture
def shop(home):
    return Shop(home)


def blamed(library, shop, target):
    findings = blame(library, library.threads(), target, str(shop.folder))
    return [(each.thread.id, each.evidence) for each in findings]


def test_each_kind_of_evidence_finds_its_thread(shop):
    writer = shop.write(shop.thread("Round once"), "größe ü.py", ROUNDING)
    loud = shop.commit("Round once", hour=1)
    committer = shop.thread("Commit", hour=1).command(
        "git commit -am 'Round once'", f"[main {loud[:7]}] Round once\n"
    )
    committer.command("gh pr create --fill", f"{PULL}\n")
    quiet = shop.thread("Tidy", hour=2).command('git commit -qm "Drop \\"old\\" notes"')
    tidied = shop.commit('Drop "old" notes', hour=2)
    shop.thread("Look", hour=2.01).command("git log --oneline", f"{loud[:7]} Round once\n")
    shop.save("notes.py", ["written_by = 'a person and no agent'"])
    by_hand = shop.commit("Take notes", hour=3)
    with scanned() as library:
        assert blamed(library, shop, loud) == [(committer.id, "hash"), (writer.id, "lines")]
        assert blamed(library, shop, tidied) == [(quiet.id, "message")]
        assert blamed(library, shop, "größe ü.py:2:7") == [(writer.id, "lines")]
        assert blamed(library, shop, by_hand) == blamed(library, shop, "notes.py:1") == []

        def pasted(text):
            hits = pasted_hits(library, library.threads(), text)
            return hits and [hit.thread.id for hit in hits]

        assert pasted(f" {tidied[:9]} ") == [quiet.id]
        assert pasted(f"https://github.com/acme/shop/commit/{tidied}") == [quiet.id]
        assert pasted(f"{PULL}/files#diff") == [committer.id]
        assert pasted("größe ü.py:1") == [writer.id]
        assert pasted(by_hand) == []
        assert {pasted(text) for text in ("localhost:80", "pr:47", "deadbeef", "gone.py:3")} == {
            None
        }


def test_a_late_squash_names_each_writer_and_credits_a_sub_agent_to_its_parent(shop):
    first = shop.write(shop.thread("Round once"), "cart.py", ROUNDING)
    parent = shop.thread("Add tax", hour=1)
    child = shop.write(parent.spawn(cwd=shop.folder).begin().prompt("Do it"), "tax.py", TAX)
    shop.save("cart.py", [line.replace("    ", "\t") for line in ROUNDING])
    squashed = shop.commit("Checkout fixes (#12)", hour=24 * 9)
    shop.write(shop.thread("Too late", hour=24 * 10), "tax.py", TAX)
    with scanned() as library:
        assert blamed(library, shop, squashed) == [(first.id, "lines"), (parent.id, "lines")]
        (finding,) = blame(library, library.threads(), "tax.py:2", str(shop.folder))
        assert (finding.thread.id, finding.step_thread.id) == (parent.id, child.id)
        (step,) = library.events(finding.step_thread, finding.position, finding.position + 1)
        assert step.changed_files[0].endswith("tax.py")


def test_what_is_not_committed_or_no_longer_there_is_still_found(shop):
    writer = shop.write(shop.thread("Round once"), "cart.py", ROUNDING)
    writer.command("git commit -m Lost", "[main abc1234] Lost\n")
    shop.write(shop.thread("Undone", hour=1), "tax.py", TAX).complete().roll_back()
    with scanned() as library:
        assert blamed(library, shop, "cart.py:3") == [(writer.id, "lines")]
        assert blamed(library, shop, "abc1234" + "0" * 33) == [(writer.id, "hash")]
        assert blamed(library, shop, "tax.py:1") == []


def test_bad_input_is_named(shop, home):
    shop.save("cart.py", ROUNDING)
    (shop.folder / "logo.png").write_bytes(b"\x89PNG\0\0")
    shop.commit("Add", hour=0)
    blobs = "".join(f"blob\ndata {len(str(n))}\n{n}\n" for n in range(1000))
    shop.git("fast-import", "--quiet", input=blobs)
    listing = shop.git("cat-file", "--batch-all-objects", "--batch-check").split("\n")
    starts = [line[:4] for line in listing if " blob " in line]
    causes = {
        "abcdef12": "no commit",
        "--all": "no commit",
        next(start for start in starts if starts.count(start) > 1): "ambiguous",
        "cart.py:4": "has 3 lines",
        "cart.py:0": "no line 0",
        "cart.py": "Name a line",
        "logo.png:1": "binary",
        "gone.py:1": "no file",
    }
    with scanned() as library:
        for target, cause in causes.items():
            with pytest.raises(UserError, match=cause):
                blamed(library, shop, target)
        with pytest.raises(UserError, match="not a git repository"):
            blame(library, [], "HEAD", str(home))
