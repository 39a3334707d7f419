"""The mask takes any text, in time that grows no faster than the text."""

from backscroll.sharing.masking import mask

LONG = 20_000


def seeds():
    yield b'API_KEY="a b"\npassword: x\n- name: TOKEN\n  value: y\nENV SECRET z'
    yield b"WITH PASSWORD 'x' postgres://a:b@c/d?token=e --password f /home/dev/x"
    yield b"const apiKey: string = `x`; define('DB_PASSWORD', 'y'); <secret>z</secret>"
    yield b"-----BEGIN PRIVATE KEY-----\nAAAA\nAuthorization: Bearer abc.def.ghi"


def run(data):
    text = data.decode(errors="replace")
    mask(text, ["/home/dev"])
    if 0 < len(text) < 40:  # a pattern that backtracks shows only on a long repetition
        mask(text * (LONG // len(text)), ["/home/dev"])
