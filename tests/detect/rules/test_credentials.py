"""Credentials are drawn when the tests run, so this file holds none."""

import base64
import random
import string
from pathlib import Path

import pytest

import gate
from gate.system.shipped import shipped

BARE = gate.Gate.from_dict({})
ALNUM = string.ascii_letters + string.digits
HEX = "0123456789abcdef"
CAPITALS = string.ascii_uppercase + string.digits
URLSAFE = ALNUM + "_-"
SIGNS = ALNUM + "!#$%&*@^+=?"


def drawn(alphabet, length, seed=0):
    return "".join(random.Random(seed).choices(alphabet, k=length))


def secrets(text, channel="code"):
    findings = BARE.check(text, channel=channel).findings
    return [(f.rule, f.action, text[f.start : f.end]) for f in findings if f.rule.startswith("secret.")]


def is_covered(frame, value, channel="code"):
    return any(value in found for _, _, found in secrets(frame.replace("§", value), channel))


PASSWORD_FRAMES = [
    "DB_PASSWORD=§\nDB_PORT=5432",
    "export PGPASSWORD='§'",
    "SMTP_PASS=§\r\n",
    "MYSQL_PWD=§ mysql shop",
    "[db]\npassword = §\n",
    "db:\n  adminPassword: §\n",
    "password: >-\n  §\n",
    '{"user":"app","password":"§","port":1}',
    '"{\\"password\\": \\"§\\"}"',
    'passphrase = """§"""',
    "<password>§</password>",
    "<Password><![CDATA[§]]></Password>",
    '<add key="ClearTextPassword" value="§" />',
    "<key>Password</key>\n<string>§</string>",
    "spring.datasource.password=§",
    'variable "db_password" {\n  type = string\n  default = "§"\n}',
    "- name: DB_PASSWORD\n  value: §",
    '{"name": "DB_PASSWORD", "value": "§"}',
    "ENV DB_PASSWORD §",
    'docker run -e "DB_PASSWORD=§" shop',
    "Password=§;Server=db1",
    "Server=db1.acme.net;Uid=app;Pwd=§;",
    "host=db1 user=app password=§ dbname=shop",
    'password: str = "§"',
    'dbPassword := "§"',
    "'password' => '§',",
    'config["password"] = "§"',
    'login.setPassword("§");',
    "machine ftp.acme.net login app password §",
    "ALTER ROLE app WITH PASSWORD '§';",
    "CREATE USER app IDENTIFIED BY '§';",
    "deploy --db-password § --yes",
    "curl -s \\\n  -u admin:§ https://acme.net",
    "curl --user 'admin:§' https://acme.net",
    "mysql -h db1 -u root -p§ shop",
    "mysql -u root -p'§' shop",
    "sshpass -p '§' ssh app@db1",
    "redis-cli -h db1 -a § ping",
    'requests.get(url, auth=("app", "§"))',
]
PROSE_FRAMES = [
    "The password is §. Change it soon.",
    "The password for the staging database is: §",
    "I reset your password to § this morning.",
    "**Password:** §",
    "Password:\n§\n",
    "| password | § |",
    "user: ada, pw: §",
    "Şifre: §",
    "رمز عبور: §",
]
KEY_FRAMES = [
    "x-api-key: §",
    "curl -H 'X-Auth-Token: §' https://acme.net",
    "Authorization: Token §",
    '{"Authorization": "Bearer §"}',
    "Cookie: theme=dark; sessionid=§; lang=en",
    "SECRET_KEY_BASE=§",
    "MAPS_KEY=§",
    'const webhookSecret = "§";',
    "define('DB_PASSWORD', '§');",
    "deploy --token § --yes",
    "The API key for staging is §",
    "https://acme.net/v1/maps?key=§&zoom=3",
    "https://b.s3.amazonaws.com/a.pdf?X-Amz-Expires=60&X-Amz-Signature=§",
    "https://b.blob.core.windows.net/a.pdf?sp=r&sig=§&se=2027",
]


@pytest.mark.parametrize("frame", PASSWORD_FRAMES + PROSE_FRAMES)
def test_a_named_password_is_covered_whole(frame):
    values = ["Autumn" + "2031!", "Tr0mb" + "4ne&3", drawn(ALNUM, 12), drawn(ALNUM, 24), drawn(HEX, 32)]
    values += [drawn(SIGNS, 20, seed) + "k" for seed in range(8)]
    channel = "email" if frame in PROSE_FRAMES else "code"
    assert [value for value in values if not is_covered(frame, value, channel)] == []


@pytest.mark.parametrize("frame", KEY_FRAMES)
def test_a_named_key_is_covered_whole(frame):
    values = [drawn(HEX, 32), drawn(ALNUM, 24), drawn(URLSAFE, 43), drawn(ALNUM, 900)]
    assert [value for value in values if not is_covered(frame, value)] == []


@pytest.mark.parametrize("value", ["k9 #Zr;4,Qx", 'k9\\"Zr4Qx7', "k9'Zr4<Qx7>"])
def test_a_quoted_password_runs_to_its_closing_quote(value):
    assert secrets(f'password = "{value}" # old') == [("secret.credential", "flag", value)]


@pytest.mark.parametrize("frame", PASSWORD_FRAMES + PROSE_FRAMES + KEY_FRAMES)
def test_a_stand_in_passes_wherever_a_credential_could_stand(frame):
    values = ["${DB_PASSWORD_2}", "$DB_PASSWORD", "changeme123", "your-api-key-goes-here", "x" * 24, "*" * 8]
    values += ["password123", "%DB_PASSWORD%", "{{db_password}}", "REPLACE_ME_2"]
    assert [value for value in values if secrets(frame.replace("§", value), "chat")] == []


@pytest.mark.parametrize(
    "text",
    [
        "password = get_password(user1)",
        "password = self.password2",
        "password=newPassword1,",
        'password = os.environ["DB_PASSWORD_2"]',
        "password: Optional[Base64Str] = None",
        '"password": "Must have at least 8 characters"',
        "password_file = /run/secrets/db2_password",
        "token = base64UrlEncodeWithSha256Digest",
        '"jsonwebtoken": "^9.0.2-beta1"',
        f"Sec-WebSocket-Key: {drawn(ALNUM, 22)}==",
        f"public_key = '{drawn(ALNUM, 40)}'",
        f"token_id: {drawn(HEX, 32)}",
        "postgresql://shop:shop@db:5432/shop",
        "amqp://app:app_dev_password@rabbit/",
        "http://xxx:yyy@127.0.0.1",
        "ftp://ada:lovelace@files.example.org",
        "Server=localhost;User Id=sa;Password=devpass1;",
        "ghp_" + "x" * 36,
        "AKIA" + "FAKE0000FEXAMPLE",
        "sk-ant-" + "api03-your-key-goes-right-here",
        "-----BEGIN PRIVATE KEY-----\nXXXX\n-----END PRIVATE KEY-----",
        "-----BEGIN PRIVATE KEY-----\nMIIEvFAKEfakeFAKEfake...\n-----END PRIVATE KEY-----",
        "-----BEGIN PRIVATE KEY-----\\n${toBase64Lines(exported)}\\n-----END PRIVATE KEY-----",
        "TOKEN_PATTERN = /^[!#$%&*+.0-9A-Z^_a-z|~]+$/",
        f"credential = '{base64.b64encode(b'shop-user:shop-password').decode()}'",
        "version 4.1111.1111.1111.1111",
    ],
)
def test_code_public_values_and_local_defaults_pass(text):
    assert secrets(text) == []


@pytest.mark.parametrize(
    ("password", "host"),
    [("sunflower", "db.acme.net"), (drawn(ALNUM, 16), "localhost"), ("%24" + drawn(ALNUM, 9), "db.example.com")],
)
def test_a_password_in_an_address_blocks_if_it_or_its_host_is_real(password, host):
    assert secrets(f"postgres://app:{password}@{host}/shop") == [("secret.url-password", "block", password)]


def test_a_basic_header_is_judged_by_the_password_inside_it():
    real, stock = (base64.b64encode(f"app:{word}".encode()).decode() for word in (drawn(ALNUM, 12), "password"))
    assert secrets(f"Authorization: Basic {real}") == [("secret.credential", "flag", real)]
    assert secrets(f"Authorization: Basic {stock}") == []


@pytest.mark.parametrize(
    "token",
    [
        "glrt-" + drawn(URLSAFE, 20),
        "ABSK" + drawn(ALNUM, 127) + "=",
        drawn(ALNUM, 3) + "8Q~" + drawn(ALNUM, 34),
        "SK" + drawn(HEX, 32),
        "ops_" + "eyJ" + drawn(ALNUM, 600),
        "A3-" + "-".join(drawn(CAPITALS, length) for length in (6, 6, 5, 5, 5, 5)),
        "dp.st.prd." + drawn(ALNUM, 43),
        "HRKU-" + drawn(URLSAFE, 60),
        "fm2_" + drawn(ALNUM, 500),
        "v1.0-" + drawn(HEX, 24) + "-" + drawn(HEX, 146),
        "AQ." + drawn(URLSAFE, 50),
        "pat" + drawn(ALNUM, 14) + "." + drawn(HEX, 64),
        drawn(HEX, 32) + "-us12",
        drawn(ALNUM, 6) + "_" + drawn(ALNUM, 29) + "_mmk",
        ".".join(["eyJ4NXQi" + drawn(URLSAFE, 60), "eyJ" + drawn(URLSAFE, 90), drawn(URLSAFE, 342)]),
        ".".join(["eyJqa3Ui" + drawn(URLSAFE, 60), "eyJ" + drawn(URLSAFE, 90), drawn(URLSAFE, 43)]),
    ],
    ids=lambda token: token[:6],
)
@pytest.mark.parametrize("frame", ["Use § today.", "TOKEN=§\n", '{"a":"§"}'])
def test_a_vendors_token_blocks_and_is_covered_whole(token, frame):
    assert secrets(frame.replace("§", token)) == [("secret.token", "block", token)]


@pytest.mark.parametrize(
    "unit", ["password=", 'password="', 'password:\\"', "password ", "token=a&", "curl ", "key: ", "eyJ-", "eyJ_", ".a"]
)
def test_a_flood_of_names_hides_no_password_after_it(unit):
    assert is_covered(unit * (50_000 // len(unit)) + "\n\n.\nDB_PASSWORD=§", drawn(ALNUM, 24))


@pytest.mark.parametrize("pack", ["secrets", "tokens", "passwords"])
def test_a_pack_of_credential_rules_may_itself_be_committed(pack):
    assert secrets(Path(shipped("patterns", "rules", f"{pack}.toml")).read_text("utf-8")) == []
