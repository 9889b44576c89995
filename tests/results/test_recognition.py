"""Which values count as secrets when nobody has declared them. All are made up."""

import pytest

from customtools_mcp.calls.secrets import Vault
from customtools_mcp.definitions.variables import mentioned

GENERATED = "q8Zr2LmX7vTn4Kp9WbYc"


def from_file(tmp_path, text, refs=()):
    (tmp_path / ".env").write_text(text)
    vault = Vault({})
    vault.learn(refs, [str(tmp_path / ".env")])
    return vault.secrets()


@pytest.mark.parametrize(
    ("name", "value", "shown"),
    [
        ("ACME_TOKEN", "madeupvalue", "[redacted:ACME_TOKEN]"),
        ("AWS_SECRET_ACCESS_KEY", f"/{GENERATED}/x", "[redacted:AWS_SECRET_ACCESS_KEY]"),
        ("AWS_ACCESS_KEY_ID", "AKIAMADEUP7EXAMPLE42", "[redacted:AWS_ACCESS_KEY_ID]"),
        ("DATABASE_URL", "postgres://app:s3cr%40t-pw@db/app", "postgres://app:[redacted:DATABASE_URL]@db/app"),
        ("DATABASE_URL", "postgres://postgres:postgres@db/x", "postgres://postgres:[redacted:DATABASE_URL]@db/x"),
        ("http_proxy", "http://pat:madeup@localhost:3128", "http://pat:[redacted:http_proxy]@localhost:3128"),
        ("CHAT_WEBHOOK_URL", f"https://chat.example/{GENERATED}", "https://chat.example[redacted:CHAT_WEBHOOK_URL]"),
        ("SENTRY_DSN", f"https://{GENERATED}@logs.example/4", "https://[redacted:SENTRY_DSN]@logs.example/4"),
    ],
)
def test_a_secret_variable_is_hidden_wherever_it_shows(name, value, shown):
    assert Vault({name: value}).secrets().hide(f"<{value}>") == f"<{shown}>"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("NODE_ENV", "development"),
        ("BUILD", GENERATED),
        ("GOOGLE_APPLICATION_CREDENTIALS", "/home/pat/projects/shop/service-account.json"),
        ("PASSWORD_STORE_DIR", "~/.local/share/password-store"),
        ("SSH_KEY", r"C:\Users\pat\.ssh\id_ed25519"),
        ("TOKEN_URL", "https://login.example/oauth2/token"),
        ("TOKEN_TTL", "86400000"),
        ("TOKEN_HEADER", "Authorization"),
        ("SORT_KEY", "created_at"),
        ("USE_TOKEN", "true"),
    ],
)
def test_an_ordinary_variable_is_left_alone(name, value):
    assert Vault({name: value}).secrets().hide(f"{name}={value}") == f"{name}={value}"


@pytest.mark.parametrize("value", ["postgres", "changeme", "your-api-key-here", "12345678", "pw"])
def test_a_common_word_is_hidden_only_after_its_name(value):
    secrets = Vault({"DB_PASSWORD": value}).secrets()
    assert secrets.hide(f"{value} DB_PASSWORD={value}") == f"{value} DB_PASSWORD=[redacted:DB_PASSWORD]"


def test_a_credentials_file_shows_its_settings_and_none_of_its_secrets(tmp_path):
    ordinary = [
        "# Settings for local development, see https://wiki.example/Onboarding2024",
        "NODE_ENV=development",
        "AWS_REGION=eu-central-1",
        "MODEL=some-model-4o-mini-2024-07-18",
        "API_URL=https://api.staging.example/v2/customers",
        "OWNER=pat.smith2@example.org",
        "LOG_FILE=/var/log/shop/application.log",
        "APP_CLASS=ShopApplicationFactory",
        "EMPTY_TOKEN=",
        "NEXT_PUBLIC_SITE_ID=9f8e7d6c-5b4a-3928-1706-f5e4d3c2b1a0",
    ]
    secret = {
        f"STRIPE=sk_made_{GENERATED}": GENERATED,
        "ADMIN=hunter2!x": "hunter2",
        "export DB_PASSWORD = 'pw1'  # short": "pw1",
        "DECLARED=abc": "abc",
        "# OLD_TOKEN=retired-last-may": "retired",
        "API_KEY=overridden-below": "overridden",
        'API_KEY="in \\"quotes\\" here"': "quotes",
        "CACHE=redis://:r3dis@localhost": "r3dis",
        "MSSQL=Server=db;Password=Sup3r;": "Sup3r",
        "HEROKU=0b1c2d3e-4f50-6172-8394-a5b6c7d8e9f0": "6172",
        "bWFkZSB1cCwgYSBsaW5lIG9mIGEga2V5IHRoYXQgbG9zdCBpdHMgcXVvdGVz": "aW5lIG9m",
    }
    text = "\n".join([*ordinary, *secret])
    shown = from_file(tmp_path, text, ["DECLARED"]).hide(text)
    assert shown.splitlines()[: len(ordinary)] == ordinary
    assert [part for part in secret.values() if part in shown] == []


def test_a_secret_stays_one_after_its_file_changes(tmp_path):
    vault, file = Vault({}), tmp_path / ".env"
    vault.learn([], [str(file)])
    for value in ("the-first-value", "the-other-value"):
        file.write_text(f"A_TOKEN={value}")
        secrets = vault.secrets()
    assert secrets.hide("the-first-value the-other-value") == "[redacted:A_TOKEN] [redacted:A_TOKEN]"
    assert vault.secrets() is secrets


def test_a_secret_that_was_pasted_as_a_ref_is_hidden():
    vault = Vault({})
    vault.learn([f"ghx_{GENERATED}", "K8S_PROD_2024_TOKEN"], [])
    assert vault.secrets().hide(f"ghx_{GENERATED} K8S_PROD_2024_TOKEN") == "[redacted:ref] K8S_PROD_2024_TOKEN"


def test_refs_are_read_from_text_that_can_not_be_parsed():
    text = """credentials: [{env: A, ref: ONE}, {"ref":"TWO 2"\n  - ref:   'THREE' # why\n href: no\n ref: FOUR\r\n"""
    assert mentioned("ref", text) == ["ONE", "TWO 2", "THREE", "FOUR"]
