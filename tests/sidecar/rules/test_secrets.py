import random
import string
import textwrap

import pytest

from tests.sidecar.marked import cases


def noise(length, alphabet=string.ascii_letters + string.digits):
    """Keys are made up here, so that no secret scanner trips over this file."""
    return "".join(random.Random(length).choices(alphabet, k=length))


def key_block(length, line_end="\n", kind="RSA PRIVATE KEY"):
    lines = [f"-----BEGIN {kind}-----", *textwrap.wrap(noise(length), 64), f"-----END {kind}-----"]
    return line_end.join(lines)


FOUND = r"""
    DB_PASSWORD=⟦hunter2⟧⏎PGPASSWORD=⟦my_secret_password⟧⏎DEBUG=true
    export API_KEY="⟦a8f3k2m9⟧" GITHUB_TOKEN=⟦abc123def456⟧ SECRET_KEY=⟦changeme⟧
    JWT_SECRET=⟦s3cr3t⟧ MAPS_KEY=⟦9f8e7d6c5b4a39281706f5e4d3c2b1a0⟧ DB_PASS=⟦p@ss(w0rd⟧
    db:⏎  password: ⟦swordfish⟧⏎  user: app
    POSTGRES_PASSWORD: ⟦postgres⟧ # local
    - name: DB_PASSWORD⏎  value: "⟦hunter2⟧"
    {"password": "⟦correct horse battery⟧", "user": "app"}
    {"clientSecret":"⟦pa\"ss⟧","apiKey":"⟦abcdefgh⟧","pin":⟦4821⟧,"token":"⟦f3a9c1d27b⟧"}
    {\"password\": \"⟦hunter2⟧\"}
    password = '⟦hunter2⟧'; connect(user="app", passwd="⟦letmein⟧")
    password: str = "⟦hunter2⟧"
    os.environ["API_KEY"] = "⟦k2j4h5g6f7⟧"
    os.getenv("DB_PASSWORD", "⟦hunter22⟧")
    <password>⟦hunter2⟧</password> <add key="ApiKey" value="⟦k2j4h5g6f7⟧"/>
    spring.datasource.password=⟦swordfish⟧
    Server=db;User Id=sa;Password=⟦swordfish⟧;Encrypt=true
    aws_secret_access_key = ⟦wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY⟧
    postgres://app:⟦hunter2⟧@db.internal:5432/app redis://:⟦p%40s%2Fs⟧@cache.example.com
    https://example.com/login?user=app&password=⟦a%20b%26c1⟧&next=home
    Authorization: Basic ⟦dXNlcjpwYXNz⟧⏎X-Api-Key: ⟦k2j4h5g6f7⟧
    curl -u app:⟦hunter2⟧ -H "Authorization: Bearer ⟦abcdefghij⟧"
    mysql -u root -p⟦hunter2⟧ app; tool --password ⟦swordfish⟧ --verbose
    CREATE USER app WITH PASSWORD '⟦swordfish⟧';
    Cookie: theme=dark; session=⟦a8f3k2m9a8f3k2m9x⟧
    my password is ⟦hunter2⟧.
    My password is ⟦swordfish⟧, can you log in?
    The password for the staging database is ⟦Tr0ub4dor&3⟧ and it fails
    I changed my password to ⟦Summer2024!⟧ yesterday
    log in with password ⟦hunter2⟧ please
    the wifi password is "⟦blue moon rising⟧"
    Password for admin: ⟦hunter2⟧
    **Password:** ⟦hunter2⟧
    Password:⏎⟦hunter2⟧⏎
    my PIN is ⟦4821⟧, cvv ⟦123⟧
    my api key is ⟦9f8e7d6c5b4a⟧
    Mein Passwort lautet ⟦Sommer24⟧. Mon mot de passe est ⟦soleil⟧.
    Mi contraseña es ⟦gato123⟧, la mia password è ⟦gatto⟧, minha senha é ⟦gato123⟧
    mijn wachtwoord is ⟦fiets123⟧
    DB_PASSWORD: ⟦superSecretPass⟧⏎redis_password: ⟦super_secret⟧⏎api_key: ⟦mysecretkey⟧
    password: >-⏎  ⟦hunter2⟧⏎PASSWORD_ADMIN=⟦hunter2⟧⏎PASSWORD_HASHER=bcrypt
    Password: ⟦Swordfish⟧, username: app
    my password is ⟦correct horse battery staple⟧.
    ⟦hunter2⟧ is my password, and the credentials are admin / ⟦Hunter2!⟧
    mongodb+srv://app:⟦p@ss/w0rd⟧@cluster0.example.net/db
    my password is ⟦(E7(EZ)wlF⟧ and Password: ⟦K3(Fjf9b+C⟧
    password: ⟦h7\Qz$1'x9Lp&w⟧⏎db_password: ⟦s3cr3t two words⟧ # note⏎user: app
    PASSWORD=⟦ADMIN_hunter22⟧
"""
UNCHANGED = r"""
    password = os.environ["DB_PASSWORD"]
    password = os.getenv("DB_PASSWORD", "")
    PASSWORD=os.environ["DB_PASSWORD"]
    def login(user: str, password: str, token: Optional[str] = None, api_key: SecretStr):
    connect(user=user, password=password, token=self.token, secret=client_secret)
    self.password = password⏎self.secret = value⏎password = getpass()
    const apiKey = process.env.API_KEY; let password = req.body.password;
    API_KEY=${API_KEY} PASSWORD=$DB_PASSWORD TOKEN={{ token }} SECRET=<your-secret> PASSWORD=
    token: ${{ secrets.GITHUB_TOKEN }}⏎password: null⏎api_key: "your-api-key-here"
    {"password": "", "secret": "********", "max_tokens": 4096, "token": "hello", "key": "name"}
    {"password": {"type": "string", "description": "The password of the user"}}
    {"password": "Enter your password", "next_page_token": "a8f3k2m9a8f3k2m9"}
    password: The password that opens the vault.
    create({⏎  password: hashedPassword⏎})⏎class Login:⏎  password: SecretStr⏎
    My password is being rejected every single time.
    if password == other or token != "EOF": pass
    My password is incorrect. The password is too short. My password is not working.
    The password is 12 characters long, and the secret is patience.
    I forgot my password again! The password must be 8-12 characters.
    postgres://app:${PASSWORD}@db/app http://localhost:8080/a@b PWD=/home/app
    keys = ["env:OPENAI_API_KEY"] OPENAI_API_KEY=sk-... Authorization: Bearer $TOKEN
    class="sk-circle-bounce-delay-animation" bypass=abc123 monkey=12345678901234567890a
    arn:aws:secretsmanager:eu-west-1:1:secret:app-a1b2c3
    if line == "-----BEGIN PRIVATE KEY-----": end = "-----END PRIVATE KEY-----"
"""


@pytest.mark.parametrize("marked", cases(FOUND))
def test_secrets_are_covered_exactly(check, marked):
    check(marked, "SECRET")


@pytest.mark.parametrize("text", cases(UNCHANGED))
def test_code_placeholders_and_talk_of_passwords_are_left_alone(check, text):
    check(text)


@pytest.mark.parametrize(
    "key",
    [
        f"sk-proj-{noise(120)}",
        f"sk-ant-api03-{noise(93)}-AA",
        f"AKIA{noise(16, string.ascii_uppercase)}",
        f"AIza{noise(35)}",
        f"ghp_{noise(36)}",
        f"github_pat_{noise(22)}_{noise(59)}",
        f"glpat-{noise(20)}",
        f"xoxb-1234567890-1234567890123-{noise(24)}",
        f"sk_live_{noise(24)}",
        f"hf_{noise(34)}",
        f"SG.{noise(22)}.{noise(43)}",
        f"eyJ{noise(30)}.eyJ{noise(80)}.{noise(43)}",
        f"$2b$12${noise(53)}",
    ],
    ids=lambda key: key[:6],
)
def test_vendor_keys_need_no_label(check, key):
    check(f"Why does ⟦{key}⟧ fail? And (⟦{key}⟧).", "SECRET")


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\\n", "\n    ", " "])
@pytest.mark.parametrize("length", [1_600, 13_000])
@pytest.mark.parametrize("lead", [0, 3_990, 4_150])
def test_a_private_key_is_one_span_wherever_pieces_are_cut(check, line_end, length, lead):
    check(f"{'. ' * (lead // 2)}⟦{key_block(length, line_end)}⟧\nThat is all.", "SECRET")


def test_a_private_key_that_was_cut_off_is_covered_as_far_as_it_goes(check):
    start = key_block(640, kind="OPENSSH PRIVATE KEY").rpartition("\n")[0]
    check(f"⟦{start}⟧\nWhat is this?", "SECRET")


@pytest.mark.parametrize("prefix", ["{}\t", "   {}→", "key.pem:{}:", "+", "-", "# ", "> "])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\\n"])
def test_a_private_key_in_prefixed_lines_is_covered_line_by_line(check, prefix, line_end):
    lines = enumerate(key_block(1_600).splitlines(), 2)
    check(line_end.join(f"{prefix.format(number)}⟦{line}⟧" for number, line in lines), "SECRET")


def test_certificates_and_public_keys_are_no_secrets(check):
    check(key_block(640, kind="CERTIFICATE") + key_block(640, kind="PUBLIC KEY"))


def test_a_token_longer_than_a_piece_is_one_span(check):
    check(f"{'. ' * 1_900}⟦eyJ{noise(30)}.eyJ{noise(9_000)}.{noise(43)}⟧ expired", "SECRET")


@pytest.mark.parametrize(
    ("value", "distinctive"),
    [("test", False), ("password", False), ("123", False), ("hunter2", True), ("xkqzvbw", True)],
)
def test_ordinary_and_short_values_are_not_distinctive(detector, value, distinctive):
    [[span]] = detector.detect([f"PASSWORD={value}"], {"SECRET"})
    assert span.distinctive is distinctive
