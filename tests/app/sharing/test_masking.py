import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backscroll.sharing.masking import MASK, mask, mask_json
from tests.support.keeping import SECRET, TAIL

PREFIXES = "sk- sk-proj- sk-ant-api03- ghp_ github_pat_ glpat- xoxb- AIza hf_ npm_ sk_live_"
KEY_START, KEY_END = (f"-----{word} RSA PRIVATE KEY-----" for word in ("BEGIN", "END"))


@pytest.mark.parametrize(
    "secret",
    [
        *(prefix + TAIL for prefix in PREFIXES.split()),
        "AKIA" + "Q7RT5YW1NC4KD9HS",
        f"eyJ{TAIL}.eyJ{TAIL}.{TAIL}",
        f"{KEY_START}\nProc-Type: 4,ENCRYPTED\n\n{TAIL}\nab==\n{KEY_END}",
        f"{KEY_START}\n{TAIL}\n{TAIL}",
        f"{KEY_START}\n  2\t{TAIL}\n  3\t{TAIL}",
    ],
)
def test_a_known_shape_is_masked_wherever_it_stands(secret):
    for before in ("", "use ", "x=", '"', "line\\n", "\x1b[31m", "+", "-", "a\n-", "密钥", "_"):
        assert mask(f"{before}{secret} ok") == f"{before}{MASK} ok"


@pytest.mark.parametrize(
    ("form", "secret"),
    [
        ("export DB_PASSWORD={}", "swordfish"),
        ("password: {}", "hunter2"),
        ("AWS_SECRET_ACCESS_KEY={}", "wJal/K7MDENG+bPxRfiCY"),
        ("aws_secret_access_key = {}", TAIL),
        ('{{"apiKey": "{}", "n": 1}}', "plain words"),
        ('{{\\"client_secret\\": \\"{}\\"}}', "abcd1234"),
        ("-H 'x-api-key: {}'", TAIL),
        ("Authorization: Basic {}", "dXNlcjpwYXNz"),
        ("curl -H 'Authorization: Bearer {}'", TAIL),
        ("curl -s -u ann:{} host", "pw"),
        ("postgres://ann:{}@db/shop", "p@ss"),
        ("https://api.example.com/?access_token={}&page=2", TAIL),
        ("login --token {}", TAIL),
        ("DB_PASSWORD={} psql", "a&b(c).d;e"),
        ("DB_PASSWORD='{}'", "$ecr3t!"),
        ("API_TOKEN_PROD={}", TAIL),
        ("aws configure set aws_secret_access_key {}", f"/a/{TAIL}b"),
        ("https://{}@example.com/shop.git", TAIL),
        ('{{"auth": "{}"}}', TAIL),
        ("<password>{}</password>", "hunter2"),
        ("machine example.com\n  login ann\n  password {}\n", "swordfish"),
        ("The password is {}.", "hunter2"),
        ("Set the password to `{}`, please", "swordfish"),
        ("mysql -u root -p{} shop", "hunter2"),
        ("sshpass -p {} ssh box", "hunter2"),
        ("Authorization: {}", TAIL),
        ('os.environ["API_KEY"] = "{}"', TAIL),
        ('api_key: str = "{}"', TAIL),
        ("**Password:** `{}`", "hunter22"),
        ("https://hooks.slack.com/services/{}", f"T0/B0/{TAIL}"),
    ],
)
def test_what_is_introduced_as_a_secret_is_masked(form, secret):
    assert mask(form.format(secret)) == form.format(MASK)


@pytest.mark.parametrize(
    "text",
    [
        "commit 3f786850e387550fdab836ed7e6dc881de23001b",
        "01a2aba2-ac7c-7a30-bf0c-4eeeb577c9cf",
        "task-runner-with-a-long-name2 and sk-learn",
        "token = next_token",
        "The password is required, and a password is 12-16 characters.",
        "self.password = password",
        "connect(password=password)",
        "api_key = os.environ['KEY']",
        "password: str",
        "OPENAI_API_KEY=$KEY",
        "max_tokens: 100000",
        "PASSWORD=os.getenv('PASSWORD')",
        "TOKEN_URL=https://example.com/oauth2",
        "mysql --port 3306 -p shop",
        "\x1b[31mfailed\x1b[0m",
        "if token == other: pass",
        "Unexpected token: identifier",
        "the bearer authentication scheme",
        "https://example.com/home/about and src/home/page.tsx",
        "http://localhost:8080/a@b",
    ],
)
def test_ordinary_text_stays(text):
    assert mask(text) == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("cd /home/dev/shop.", "cd ~/shop."),
        ("in /Users/ann.lee.", "in ~."),
        ("C:\\Users\\ann\\shop", "~\\shop"),
        ("file:///home/dev/a", "file://~/a"),
        ("/root/shop /rooted", "~/shop /rooted"),
        ("?uri=file%3A%2F%2F%2Fhome%2Fdev%2Fshop", "?uri=file%3A%2F%2F~%2Fshop"),
        ("/srv/ann/shop /srv/anna", "~/shop /srv/anna"),
        ("projects/-home-dev-shop", "projects/-~-shop"),
        ("sessions/--home-dev-shop--", "sessions/--~-shop--"),
        ("projects/-srv-ann-shop", "projects/-~-shop"),
    ],
)
def test_a_home_becomes_a_tilde(text, expected):
    assert mask(text, ["/srv/ann"]) == expected


@pytest.mark.parametrize(
    "text",
    [
        f"\x1b[01;31m\x1b[KAPI_KEY\x1b[m\x1b[K={TAIL}",
        f"\x1b[01;31m\x1b[Ksk-ant\x1b[m\x1b[K-api03-{TAIL}",
        f"key\x1b[K{SECRET}",
        f'\x1b[34;1m"password"\x1b[0m: \x1b[0;32m"{TAIL}"',
        f"\x1b[35m\x1b[K/home/{TAIL}/shop",
    ],
)
def test_the_colours_of_grep_and_jq_hide_nothing(text):
    assert TAIL not in mask(text)


def test_the_users_own_home_is_masked_wherever_it_is(home):
    assert mask(f"{home}/shop") == "~/shop"


def test_json_is_masked_by_names_too_and_the_original_is_left():
    value = {"key": "codex-1", "memory": [{"api_key": "abc", SECRET: 1, f"{SECRET}2": 2}]}
    before = json.dumps(value)
    memory = {"api_key": MASK, MASK: 1, f"{MASK} (2)": 2}
    assert mask_json(value) == {"key": "codex-1", "memory": [memory]}
    assert json.dumps(value) == before


@pytest.mark.parametrize(
    "unit", ["a", "sk-", "eyJ", "-eyJ", "token=", "://a:", "curl ", "/home", " ", f"{KEY_START} "]
)
def test_a_huge_repetitive_line_is_got_through(unit):
    assert mask(f"{unit * (400_000 // len(unit))}\n; {SECRET}").endswith(f"; {MASK}")


def test_a_huge_chain_of_assignments_is_got_through():
    assert mask(f"{'PASSWORD=' * 50_000}( {SECRET}").endswith(f" {MASK}")


@given(st.text(), st.text())
def test_no_surroundings_hide_a_key(before, after):
    assert TAIL not in mask(f"{before} {SECRET}{after}")


@pytest.mark.parametrize(
    "form",
    [
        'std::string password{"VALUE"};',
        'public string Password { get; set; } = "VALUE";',
        'password: str | None = Field(default="VALUE")',
        'Password: aws.String("VALUE"),',
        "UPDATE users SET password = crypt('VALUE', salt);",
        "password = <<EOF\nVALUE\nEOF",
        'psk="VALUE"',
        'user, password = name, "VALUE"',
        'requests.get(url, auth=("bob", "VALUE"))',
        'smtp.login(user, "VALUE")',
        'mysqli_connect("db", "root", "VALUE", "shop");',
        "page.getByLabel('Password').fill('VALUE')",
        "echo 'VALUE' | docker login --password-stdin",
        "echo VALUE | sudo -S ls",
        'echo "bob:VALUE" | chpasswd',
        "gh secret set API_KEY --body VALUE",
        'dotnet user-secrets set "Db:Password" "VALUE"',
        "sqlcmd -U sa -P 'VALUE'",
        "my password is: VALUE",
        "Password for admin: VALUE",
    ],
)
def test_a_secret_in_a_call_a_pipe_or_a_note_is_masked(form):
    assert mask(form.replace("VALUE", "hunter22")) == form.replace("VALUE", MASK)


@pytest.mark.parametrize(
    "line",
    [
        "public string Password { get; set; }",
        'password: str = Field(description="Chosen at sign-up")',
        "requests.get(url, auth=(user, password))",
        'echo "$GH_TOKEN" | docker login --password-stdin',
        "password (str): The one to check",
        "Password for admin: ",
    ],
)
def test_the_same_forms_without_a_secret_are_spared(line):
    assert mask(line) == line


def test_a_name_in_json_also_covers_a_list_a_number_and_a_pair():
    def filed(text, number):
        return {"passwords": [text], "passcode": number, "env": {"name": "API_KEY", "value": text}}

    assert mask_json(filed("hunter22", 123456)) == filed(MASK, MASK)


def test_an_option_names_the_argument_after_it():
    argv = ["login", "--password", "correct horse", "--user", "ann", "--token", "--verbose"]
    assert mask_json(argv) == [*argv[:2], "[masked]", *argv[3:]]
