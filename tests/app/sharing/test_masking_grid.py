"""Every telling name, in every syntax, with every kind of value; and the code that must stay."""

import re
from itertools import product

import pytest

from backscroll.sharing.masking import MASK, mask

NAMES = [
    "password",
    "DB_PASSWORD",
    "dbPassword",
    "passwd",
    "PGPASSWORD",
    "db_pwd",
    "SMTP_PASS",
    "passphrase",
    "SECRET_KEY",
    "client_secret",
    "jwtSecret",
    "apiKey",
    "API_KEY",
    "x-api-key",
    "private_key",
    "AWS_SECRET_ACCESS_KEY",
    "DOPPLER_TOKEN",
    "token",
    "accessToken",
    "API_TOKEN_PROD",
    "secret_key_base",
    "spring.datasource.password",
]

# The first and last parts of each are found nowhere else, so a part that is left shows.
WORDS = [
    "Zq8vT3xLp9Wm2K",
    "9f86d081884c7d659a2f",
    "Summer.Rain2031",
    "hunter22",
    "dp.st.prd.Zq8vT3xLp9",
    "django-insecure-x7(k2m!q9@v&4w)z8n+Qj",
    "$ecr3tZq8vT3",
    "wJal/K7MDENG+bPxRfi9Y==",
    "Zq8;vT3,xLp&9Wm",
    "Tr0ub4dor&3#Qj",
    "%Zq8{vT3}[xLp]9",
    "*Zq8vT3^xLp9",
    "/Zq8/vT3xLp9Wm",
    "pässwörd-Zq8ü",
    "0b6f3c1e-52aa-4c1d-9e07-7d1f0a6b3c55",
]
PHRASES = ["correct horse battery staple", "marzipan", "Zq8 vT3 xLp9"]

BARE = [
    "NAME=VALUE",
    "export NAME=VALUE",
    "run -e NAME=VALUE image",
    "  - NAME=VALUE",
    "NAME = VALUE",
    "NAME: VALUE",
    "NAME: VALUE  # rotate",
    "    12→  NAME: VALUE",
    "+NAME=VALUE",
    "NAME := VALUE",
    "NAME ?= VALUE",
    "NAME:\n  VALUE\nnext: 1",
    "NAME: |\n  VALUE\nnext: 1",
    "NAME: >-\n  VALUE\nnext: 1",
    "- name: NAME\n  value: VALUE",
    "+  - name: NAME\n+    value: VALUE",
    "ENV NAME VALUE",
    "ARG NAME=VALUE",
    "set -gx NAME VALUE",
    "tool config set NAME VALUE",
    "tool --NAME VALUE --next",
    "tool --NAME=VALUE --next",
    "java -DNAME=VALUE -jar a.jar",
    "Server=db;NAME=VALUE;Encrypt=true",
    'connect("host=db NAME=VALUE port=1")',
    "https://example.com/a?NAME=VALUE&page=2",
    "<NAME>VALUE</NAME>",
    "<NAME><![CDATA[VALUE]]></NAME>",
    '<string name="NAME">VALUE</string>',
    "<key>NAME</key>\n<string>VALUE</string>",
    "ParameterKey=NAME,ParameterValue=VALUE",
    '{"cmd":"A=1\\nNAME=VALUE\\nB=2"}',
    "curl -H 'NAME: VALUE' host",
    "**NAME:** VALUE",
]
QUOTED = [
    'NAME="VALUE"',
    "NAME = 'VALUE'",
    '{"NAME": "VALUE", "n": 1}',
    '{\\"NAME\\":\\"VALUE\\"}',
    '{"name": "NAME", "value": "VALUE"}',
    '{\n  "key": "NAME",\n  "value": "VALUE"\n}',
    'const NAME: string = "VALUE";',
    'const NAME =\n  "VALUE";',
    "const NAME = `VALUE`;",
    'NAME: str | None = "VALUE"',
    'NAME: Final[str] = b"VALUE"',
    'NAME = (\n    "VALUE"\n)',
    'NAME = """VALUE"""',
    'NAME = SecretStr("VALUE")',
    'static NAME: &\'static str = "VALUE";',
    'let NAME = String::from("VALUE");',
    'val NAME: String? = "VALUE"',
    'var NAME string = "VALUE"',
    'NAME := []byte("VALUE")',
    'char NAME[] = "VALUE";',
    '#define NAME "VALUE"',
    'string NAME = @"VALUE";',
    'Dim NAME As String = "VALUE"',
    'NAME <- "VALUE"',
    "$NAME = 'VALUE';",
    "'NAME' => 'VALUE',",
    "define('NAME', 'VALUE');",
    "$config['NAME'] = 'VALUE';",
    '$env:NAME = "VALUE"',
    'os.getenv("NAME", "VALUE")',
    'props.put("NAME", "VALUE");',
    'client.set_NAME("VALUE")',
    'process.env.NAME || "VALUE"',
    'if (NAME === "VALUE") {',
    'mapOf("NAME" to "VALUE")',
    '["tool", "--NAME", "VALUE"]',
    "DECLARE @NAME VARCHAR(50) = 'VALUE';",
    '<add key="NAME" value="VALUE" />',
    'variable "NAME" {\n  type = string\n  default = "VALUE"\n}',
    'ENV NAME "VALUE"',
]
NAMELESS = [
    "CREATE USER app WITH PASSWORD 'VALUE';",
    "ALTER USER app IDENTIFIED BY 'VALUE';",
    "create user a identified with caching_sha2_password by 'VALUE';",
    "SET PASSWORD FOR 'a'@'b' = 'VALUE';",
    "postgres://app:VALUE@db/app",
    "redis://:VALUE@cache:6379",
    "app:VALUE@tcp(db:3306)/app",
    "mysql -u root -p'VALUE' shop",
    "docker login -u ann -p VALUE",
    "requirepass VALUE",
    "${DB_PASSWORD:-VALUE}",
]
CODE = """token = self.lexer.next_token()
token = tokens[0]
token = next_token
token = await fetchToken(user)
token, rest = split(line)
token: Token
token: Optional[Token] = None
token: TokenKind.Identifier,
let token: Option<&str> = None;
token := lexer.Next()
max_tokens=4096
token_count = 123456789
password = getpass()
password = form.value
password = request.form["password"]
password = input("Password: ")
password = hashed_password
password: req.body.password,
password: z.string().min(8),
password?: string;
password: SecretStr
password: The password of the user.
"password": "Password is required",
password = models.CharField(max_length=128)
password: ${DB_PASSWORD}
password: "{{ vault_password }}"
password: <your password>
$password = $_POST['password'];
$this->password = $password;
print("password: " + password + "!")
if not password:\n    raise Missing
if password == confirmation:
def login(user, password: str, token: str | None = None):
login(user=name, password=secret)
fields = ["password", "email"]
const apiKey: string = process.env.API_KEY;
const apiKey = config.apiKey ?? fallback;
api_key=settings.OPENAI_API_KEY,
api_key_env = "OPENAI_API_KEY"
API_KEY=your-api-key-here
GITHUB_TOKEN: ${{ secrets.GITHUB_TOKEN }}
TOKEN=$(cat token.txt)
PASSWORD_FILE=/run/secrets/db
PWD=/tmp/shop
STORAGE_KEY = "theme"
url = f"https://example.com/?token={token}&page=2"
postgres://app:${PASSWORD}@db/app
- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef:\n      name: db
password VARCHAR(255) NOT NULL,
--- PASS: TestLogin2 (0.00s)
SyntaxError: Unexpected token '<'
credentials: "include",
id-token: write
docker login --password-stdin registry
<input type="password" name="password">"""


def leaks(form, name, value):
    text = form.replace("NAME", name).replace("VALUE", value)
    masked = mask(text)
    return MASK not in masked or value[:4] in masked or value[-4:] in masked


@pytest.mark.parametrize("form", BARE + QUOTED)
def test_the_whole_value_after_a_telling_name_is_masked(form):
    values = WORDS + PHRASES if form in QUOTED else WORDS
    assert [each for each in product(NAMES, values) if leaks(form, *each)] == []


@pytest.mark.parametrize("form", BARE + QUOTED + NAMELESS)
def test_only_the_value_is_masked(form):
    text = form.replace("NAME", "DB_PASSWORD")
    for value in (WORDS[0], WORDS[0] * (10 if form in NAMELESS else 100)):
        assert mask(text.replace("VALUE", value)) == text.replace("VALUE", MASK)


@pytest.mark.parametrize("form", NAMELESS)
def test_the_whole_password_of_a_statement_or_address_is_masked(form):
    assert [value for value in WORDS if leaks(form, "", value)] == []


@pytest.mark.parametrize(
    "form",
    [
        "password: VALUE",
        "password = VALUE",
        "DB_PASSWORD=VALUE",
        "ENV DB_PASSWORD VALUE",
        "Server=db;Password=VALUE;",
    ],
)
@pytest.mark.parametrize(
    "value", [*PHRASES[:2], "Summer.Rain", "123456", "P@ssw0rd!", "ab'cd\"ef1"]
)
def test_a_password_of_plain_words_needs_no_quotes(form, value):
    assert mask(form.replace("VALUE", value)) == form.replace("VALUE", MASK)


@pytest.mark.parametrize(
    "text",
    [
        r'password = "Zq8\"vT3"',
        "PASSWORD 'Zq8''vT3'",
        'password = "Zq8" +\n  "vT3"',
        'password = ("Zq8"\n  "vT3")',
        'api_keys = ["Zq8", "vT3"]',
        "password: |\n  Zq8\n  vT3\n",
        "Driver=x;Pwd={Zq8;a=vT3};",
        'password = "Zq8 vT3',
    ],
)
def test_a_value_in_several_parts_is_masked_in_all(text):
    assert not re.search("Zq8|vT3", mask(text))


@pytest.mark.parametrize("line", re.split(r"\n(?! )", CODE))
def test_code_is_spared(line):
    assert mask(line) == line
