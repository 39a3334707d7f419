import pytest

from backscroll_scanner.sources.mount_table import parse_mountinfo
from backscroll_scanner.sources.ssh import configured_hosts, join_address, split_address


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("box:", ("box", "")),
        ("dev@box:/a b:c", ("dev@box", "/a b:c")),
        ("dev@[::1]:.codex", ("dev@::1", ".codex")),
        ("-oX=$(y):z", ("-oX=$(y)", "z")),
    ],
)
def test_an_address_is_split_as_scp_does(text, parts):
    assert split_address(text) == parts
    assert join_address(*parts) == text


@pytest.mark.parametrize("text", ["box", "./box:", "/mnt/a:b", ":x", ""])
def test_a_local_path_is_no_address(text):
    assert split_address(text) is None


def test_hosts_come_from_the_config_and_its_includes(home):
    assert configured_hosts() == []
    (home / ".ssh/more").mkdir(parents=True)
    (home / ".ssh/more/a").write_bytes(b"host=gpu\r\nInclude ~/.ssh/config\n\xff")
    (home / ".ssh/config").write_text(
        'Host box "my box" *.lan !bad # old\n  HostName elsewhere\nInclude more/*\nHost "open\n'
    )
    assert configured_hosts() == ["box", "my box", "gpu"]


@pytest.mark.parametrize(
    ("inner", "kind", "name", "address"),
    [
        ("/", "fuse.sshfs", r"dev@box:/home/a\040b/", ("dev@box", "/home/a b/.codex")),
        ("/", "fuse.sshfs", "box:", ("box", ".codex")),
        ("/dev", "fuse.sshfs", "box:/home", ("box", "/home/dev/.codex")),
        ("/", "nfs4", "filer:/export", ("filer", "/export/.codex")),
        ("/", "fuse.rclone", "drive:notes", None),
        ("/", "cifs", "//filer/dev", None),
    ],
)
def test_the_mount_table_names_a_host_and_its_path(inner, kind, name, address):
    (mount,) = parse_mountinfo(
        f"90 28 0:52 {inner} /mnt/my\\040box rw shared:4 - {kind} {name} rw\n"
    )
    assert mount.point == "/mnt/my box"
    assert mount.address_of("/mnt/my box/.codex") == address
