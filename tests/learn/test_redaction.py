"""Credentials go, and what only looks like them stays."""

import json
import re
import subprocess

import pytest

from covey import Covey
from covey.learn import redact
from covey.learn.credentials import SHAPES, SHORTEST, made_up
from covey.learn.redaction import MARK, RULES
from covey.model import Author, CoveyError, Source
from tests.learn.notebook import all_bytes
from tests.support.sandbox import BIN, shared

KEY, HEX = made_up(32), made_up(40, "3f9a1c7e5b2d")
BEGIN, END = (f"-----{word} RSA PRIVATE" + " KEY-----" for word in ("BEGIN", "END"))


@pytest.mark.parametrize("shape", SHAPES, ids=lambda shape: shape.name)
def test_each_shape_matches_its_sample_wherever_it_stands(shape):
    for text in ("Use {} here.", "x={}", '"a\\n{}"', "密钥{}很重要", "logs/{} (old)"):
        assert redact(text.format(shape.sample)) == text.format(MARK)


@pytest.mark.parametrize("shape", SHAPES, ids=lambda shape: shape.name)
def test_no_shape_hides_in_the_short_words_that_are_not_searched(shape):
    assert re._parser.parse(shape.pattern).getwidth()[0] >= SHORTEST
    for place in range(len(shape.sample)):
        spaced = f"{shape.sample[:place]} {shape.sample[place:]}"
        assert not any(" " in found for found in re.findall(shape.pattern, spaced))


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.name)
def test_each_rule_matches_its_sample(rule):
    assert rule.pattern.search(rule.sample.format(rule.secret))
    assert redact(rule.sample.format(rule.secret)) == rule.sample.format(MARK)
    assert redact(rule.sample.format(MARK)) == rule.sample.format(MARK)


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("{} is the deploy key", f"{BEGIN}\n{KEY}\n{KEY}==\n{END}"),
        ('"private_key": "{}\\n"', f"{BEGIN}\\n{KEY}\\n{END}"),
        ("{}\nand so on", f"{BEGIN}\n{KEY}\n{KEY}"),
        ("redis://:{}@cache:6379/0", "hunter"),
        ("https://ada:{}@git.example.com/a.git and ben@example.com", "s3cr3t"),
        ("Server=db;User Id=sa;Password={};Encrypt=true", "letmein"),
        ("Log in with password={} on staging", "letmein"),
        ("Log in as admin with password {} on staging", "Tr0ub4dor&3"),
        ("The staging DB password is {}.", "hunter2"),
        ("The staging password is {} and it rotates monthly", "correct-horse-battery-staple"),
        ("The admin password was changed to {} last week", "Winter2026!"),
        ("The root password is {}", "$up3rS3cret"),
        ("**Password:** {} (ask Ben)", "Winter2026"),
        ("db:\n  password: {}\n  host: db", "letmein"),
        ("PGPASSWORD='{}' psql", "two words"),
        ("psql --password {} --host db", "s3cr3tpw"),
        ("curl -u ada:{} https://example.com", "letmein"),
        ("CREATE USER app WITH PASSWORD '{}';", "letmein"),
        ("<password>{}</password>", "s3cr3tpw"),
        ('{{\\"password\\":\\"{}\\"}}', "letmein"),
        ("aws_secret_access_key = {}", made_up(20) + "/+" + made_up(18)),
        ("export DATADOG_API_KEY={}", HEX),
        ("X-Api-Key: {}", "0b9f6c1e-7a52-4c0d-9e3b-5d1f8a2c4e67"),
        ("GET /feed?access_token={}&page=2", KEY),
        ('headers={{"Authorization": "Bearer {}"}}', KEY),
        ("AccountName=a;AccountKey={};EndpointSuffix=x", KEY + "=="),
        ("//registry.example.com/:_authToken={}", KEY),
        ("The deploy token is `{}`", KEY),
        ("密码是 password={}，请保密", "abc12345"),
        ("Das Passwort für die Staging-Datenbank ist {}", "Xk29!mPq7z"),
        ("Das Datenbankkennwort lautet „{}“.", "Xk29mPq7zLw"),
        ("Le mot de passe de la base est « {} »", "Xk29mPq7zLw"),
        ("La contraseña de staging-db1 es {}, por ahora", "Xk29mPq7zLw"),
        ("Veritabanı şifresi: {}", "Xk29mPq7zLw"),
        ("Lösenordet är {}", "Xk29mPq7zLw"),
        ("Senha: {}", "Winter2026"),
        ("Пароль от базы — {}", "Xk29mPq7zLw"),
        ("логин admin, пароль {}", "Xk29mPq7zLw"),
        ("测试数据库的密码是 {}", "Xk29mPq7zLw"),
        ("密码为{}，请保密", "Xk29mPq7zLw"),
        ("パスワード: {} を使う", "Xk29mPq7zLw"),
        ("DBのパスワードは「{}」です", "Xk29mPq7zLw"),
        ("비밀번호는 {}입니다", "Xk29mPq7zLw"),
        ("Der API-Schlüssel ist {}", KEY),
        ("APIキー：{}", KEY),
        ("测试环境的 token 是 {}", KEY),
        ("auth: {}", "s3cr3tpw!"),
    ],
)
def test_secrets_as_people_write_them_are_redacted(text, secret):
    assert redact(text.format(secret)) == text.format(MARK)


@pytest.mark.parametrize(
    "text",
    [
        f"Fixed in {HEX}, see 3f9a1c7 and sha256:{HEX}{HEX[:24]}",
        "- **Auth**: `@acme/login-sdk` with secure storage on the device",
        "Auth: next-auth@5.0.0-beta.25, Auth: `passport-oauth2`, Auth: django-allauth==0.61.1",
        "Token: github.com/golang-jwt/jwt/v5 and Secret: com.acme:vault-client:2.1.0",
        '"next-auth": "^5.0.0-beta.25", "generate-password": "^1.7.1"',
        "Das Passwort muss 12-stellig sein. Siehe: release-2024a",
        "Das Passwort ist mit argon2id gehasht",
        "密码是用 bcrypt 加密的，密钥在 config/secrets.yml 里",
        "パスワードは環境変数 DB_PASSWORD で渡す。キャッシュのキーは user:123:profile",
        "Пароль хранится в $DB_PASSWORD, ключ — sha256",
        f"The token refresh bug came in with commit {HEX}",
        f"Secret handling changed in {HEX}; the password check moved in 3f9a1c7",
        f"Fixed the expired token in {HEX}, and the password in commit {HEX}",
        f"GIT_COMMIT={HEX} CACHE_KEY={HEX} idempotency_key={KEY}",
        "Request 0b9f6c1e-7a52-4c0d-9e3b-5d1f8a2c4e67 of cus_Nf3k2Vx9Lm4Tb8 and m4k2x9q7zt0b",
        "The password is hashed with argon2id, and the password is required.",
        "The password is base64-encoded; the password is case-sensitive",
        "The password is `settings.DB_PASSWORD`",
        "password=os.environ['DB_PASSWORD'], token=get_token(), api_key=API_KEY",
        "PASSWORD=${DB_PASSWORD} SECRET=<your-secret> Authorization: Bearer $TOKEN",
        "def login(password: str, token: Token2 = None)",
        "max_tokens=100000 and the token is 128-bit",
        "Forgot password: the link expires after an hour",
        "postgres://app:${PASSWORD}@db and http://localhost:4873/@scope/pkg and git@host:a/b",
        "Use sk-learn-compatible-estimators and task-management-system-overview-2024",
        "src/components/UserProfile/AvatarUpload2 and AbstractSingletonProxyFactoryBeanImplV21",
        f"PWD=/home/ada/shop and keys start with {BEGIN} here",
    ],
)
def test_hashes_ids_code_and_talk_about_secrets_survive(text):
    assert redact(text) == text


def test_nothing_is_redacted_in_real_commit_messages():
    for name in ("curl-history", "hindsight-history", "findings"):
        lines = shared(f"corpora/{name}/memories.jsonl").read_text(encoding="utf-8").splitlines()
        texts = [json.loads(line)["text"] for line in lines]
        assert [text for text in texts if redact(text) != text] == []


def test_no_field_takes_a_secret_to_the_disk(book, home):
    secret = f"ghp_{KEY}"
    names = ("why", "kind", "topic", "key", "heading", "task", "idempotency_key")
    by = Author(**dict.fromkeys(("person", "api_key", "agent", "agent_id", "session"), secret))
    source = Source(type=secret, uri=secret, place=secret)
    fields = dict.fromkeys(names, secret) | {"files": (f"a/{secret}",), "source": source}
    written = book.write(f"Planted {secret}", by=by, **fields)
    book.writer.rate(written.id, by, "helped")
    book.writer.forget(written.id, by)
    stored = all_bytes(home).lower()
    assert b"planted" in stored
    assert KEY.lower().encode() not in stored


def test_a_scope_that_is_named_after_a_secret_is_refused(ask, no_model):
    with pytest.raises(CoveyError, match="holds a credential"):
        ask("write", text="Builds need protoc", scope=f"user:ghp_{KEY}")


def test_no_door_takes_a_secret_to_the_disk_and_a_purge_takes_the_rest(
    covey, home, project, no_model
):
    planted = " ".join(shape.sample for shape in SHAPES[:8]) + f" password={KEY}"

    def hook(event, **payload):
        payload |= {"hook_event_name": event, "session_id": "s", "cwd": str(project)}
        hook = [BIN / "covey-hook", "claude-code"]
        subprocess.run(hook, input=json.dumps(payload).encode(), check=True, capture_output=True)

    covey("write", f"Zebra by command {planted}", "--why", planted, "--topic", planted)
    Covey().write(f"Zebra by library {planted}", key=planted)
    covey("pack", planted)
    hook("UserPromptSubmit", prompt=f"Is the thing by command still right? {planted}")
    agent = {"agent_id": "a1", "agent_type": "Explore"}
    task = {"prompt": f"Study deploys with {planted}", "subagent_type": "Explore"}
    hook("PreToolUse", tool_name="Agent", tool_use_id="t1", tool_input=task)
    hook("SubagentStart", **agent)
    hook(
        "PostToolUseFailure",
        tool_name="Bash",
        tool_input={"command": planted},
        error=planted,
        **agent,
    )
    report = f"Learned:\n- finding: Zebra deploys need the token {SHAPES[4].sample} to pass"
    hook("SubagentStop", last_assistant_message=report, **agent)
    while covey("status")["backlog"]:
        pass

    memories = covey("list")["memories"]
    assert len(memories) == 3
    assert made_up(16).encode() not in all_bytes(home)
    for memory in memories:
        covey("forget", memory["id"], "--purge", "--yes")
    assert b"zebra" not in all_bytes(home).lower()
