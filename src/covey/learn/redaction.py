"""Take credentials out of text: known shapes, and values that their surroundings give away."""

import re
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

from covey.learn.credentials import SHAPES, SHORTEST, made_up

MARK = "[redacted]"

_PASSWORD = r"(?:pass(?:word|wd|phrase|code)|(?<![a-z])pass(?=[\"']?=)|(?<=_)pass|(?<![a-z])pwd)"
_KEY = (
    r"(?:secret|token|credentials?|(?:api|access|account|admin|app|auth|client"
    r"|encryption|licen[cs]e|master|private|secret|service|signing|subscription)[ _-]?key)"
)
_QUOTED = r"""(?P<quote>\\?["'`])(?P<quoted>(?:(?!(?P=quote))[^\n]){1,2000}+)(?P=quote)"""
_BARE = r"""["'`]?(?P<bare>(?:(?![;&][\w ]{1,40}=|\\[n"]|</)[^\s"'`，。])++)"""
_VALUE = rf"(?:{_QUOTED}|{_BARE})"
_IS_SET = r"""\\?["'`*\]]{0,3}[ \t]{0,20}(?::=|=>|[:=：])(?![=:])\*{0,2}[ \t]{0,20}"""
_IS_SAID = (
    r"""[`"']?(?:(?: (?:for|of|on|to|in)(?: [^\s,;]{1,60}){1,5}?)?(?::| (?:is|was|to))|,| as)?"""
    r"(?: (?:now|still|just|currently|(?:re)?set to|changed to))?:? "
)

_FOREIGN_PASSWORD = (
    "passwort|kennwort|mot de passe|contraseña|senha|palavra-passe|wachtwoord|hasło|heslo|lösenord"
    "|adgangskode|passord|salasana|jelszó|şifre|parola|пароль|пароля|паролем|mật khẩu|kata sandi"
    "|รหัสผ่าน|पासवर्ड|密码|密碼|口令|パスワード|暗証番号|비밀번호|비번|암호|패스워드"
    "|كلمة المرور|סיסמה"
)
_FOREIGN_KEY = (
    "schlüssel|geheimnis|clé|jeton|clave|secreto|chave|segredo|chiave|sleutel|klucz|anahtar|ключ"
    "|токен|секрет|密钥|秘钥|密鑰|金鑰|令牌|キー|トークン|シークレット|秘密鍵|토큰|시크릿|키"
)
_CJK_IS = "[是为為はが은는]|[改设設][成为為]"
_FOREIGN_IS = (
    rf"(?:[:：=—–]|{_CJK_IS}|(?<= )(?:-|ist|lautet|war|auf|est|es|é|è|is|är|er|on|to|je|là|adalah"
    r"|это|на)(?: (?:jetzt|nun|ahora|agora|désormais|теперь))?(?=[ :]))"
)
_IS_IN_OTHER_WORDS = rf"(?: ?(?:{_CJK_IS})| (?:ist|lautet|est|es|é|è|—) )"
_OPENS = r"""[ \t　*:：「“«„"'`]{0,6}"""
# In text without spaces, a value ends where the other script begins.
_ASCII_VALUE = r"(?=[!-~]{0,40}[\d!@#$%^&+-])(?P<bare>[!#-&(-_a-~]{6,}+)"
_THEN_SAID = rf"(?=(?:(?:(?![.!?] |://)[^。\n]){{0,60}}?{_FOREIGN_IS})?{_OPENS}{_ASCII_VALUE})"
_PACKAGE = re.compile(
    r"(?:@[a-z][\w.-]*/[a-z][\w./-]*(?:@[\w.^~-]+)?"  # a scoped package
    r"|(?:[a-z][\w.\[\]-]*(?:@|[=~>]=|:[a-z][\w.-]*:))?(?:workspace:)?[\^~v]?\d{1,4}\.[\dx*]{1,4}"
    r"(?:\.[\dx*]{1,4})?(?:-(?:alpha|beta|rc|next|canary)[.\d]*)?"  # a version, or a package at one
    r"|[a-z][a-z\d-]*@(?:latest|next|beta)|(?:[a-z]+\.)+(?:com|org|io|in|dev)(?:/[\w.-]{1,30})+)$"
)
_LIBRARY = re.compile(r"(?:[A-Za-z][a-z]*\d?[-./]){1,6}[A-Za-z][a-z]*\d?(?:@\d)?$")
_STAND_IN = re.compile(
    r"\$(?:[{(]|(?-i:[A-Z][A-Z\d_]*|[A-Za-z_:]+)$)|%(?:[(s]|\w+%$)|[<{\[(]"
    r"|~?\.{0,2}/[\w.-]+/[a-z_.]|\w+://|(?:your|my)[_ -]|x{3}|\W+$|.*(?:\.\.\.|…)$"
    r"|(?:none|null|nil|true|false|undefined|required|optional|empty|unset|redacted|hidden"
    r"|str|string|bytes|bool|int|any|secretstr|new|await|password|passwd|pass|pwd|secret|token)$",
    re.IGNORECASE,
)
_CODE = re.compile(
    r"[A-Za-z_][\w.]{0,80}[(\[]"  # a call or a look-up
    r"|(?:[A-Za-z_]+\.)+[A-Za-z_]+$|[a-z_.-]+/[a-z_./-]+$"  # an attribute or a file
    r"|[A-Z]+(?:_[A-Z]+\d{0,3})+$|[a-z]+(?:_[a-z]+)+$"  # the name of a variable
    r"|[a-z]*(?:Pass(?:word)?|Token|Secret|Key)$"
)
_TECHNICAL = re.compile(
    r"(?:sha|md|aes|rsa|utf|base|argon|pbkdf|[ehr]s|ed|oauth|ntlm|socks|pop|http|tls|ssl|ipv|rfc"
    r"|cve|pkcs|x|v|u?int)[-/#]?v?\d[\w.-]{0,12}$|\d[\d.,+]{0,5}-?[a-z-]{0,12}$|[\d:.TZ-]{8,24}Z?$",
    re.IGNORECASE,
)
_CLOSING = ".,;:)]}>*"


def _is_literal(value: str, quoted: bool) -> bool:
    """Not a placeholder, and not code that fetches the secret from somewhere else."""
    if _STAND_IN.match(value) or _PACKAGE.match(value):
        return False
    return not _CODE.match(value) or (quoted and value.islower())


def _is_odd(value: str, quoted: bool) -> bool:
    """Unlike any word that could follow `password` in a sentence."""
    letters = any(map(str.isalpha, value))
    unusual = re.search(r"\d|[!@#$%^&+]", value) if letters else value.isdigit()
    return (
        len(value) >= 6
        and " " not in value
        and (bool(unusual) or value.count("-") >= 3 or _is_random(value))
        and _is_literal(value, quoted)
        and (value.isdigit() or not _TECHNICAL.match(value))
    )


def _is_odd_or_quoted(value: str, quoted: bool) -> bool:
    return _is_odd(value, quoted) or (quoted and _is_literal(value, quoted))


def _is_not_a_word(value: str, quoted: bool) -> bool:
    word = value.replace("-", "").isalpha() and value[1:].islower()
    return len(value) >= 6 and not word and _is_literal(value, quoted)


def _is_key(value: str, quoted: bool) -> bool:
    return len(value) >= 8 and _is_odd(value, quoted)


def _is_long_key(value: str, quoted: bool) -> bool:
    return len(value) >= 16 and _is_literal(value, quoted) and _is_random(value)


def _is_random(value: str) -> bool:
    """Names keep to letters for long stretches; random text changes between kinds of them."""
    kinds = [(c.isdigit(), c.isupper()) for c in value[:200] if c.isalnum()]
    changes = sum(first != second for first, second in pairwise(kinds))
    share = 0.25 if sum(digit for digit, _ in kinds) > 2 else 0.45
    return len(kinds) >= 12 and changes >= share * len(kinds)


def _is_base64_key(value: str, _quoted: bool) -> bool:
    capitals, small = sum(map(str.isupper, value)), sum(map(str.islower, value))
    return min(capitals, small) >= 9 and _is_random(value)


class Rule(NamedTuple):
    """What the group `bare` or `quoted` matches is a secret, if `test` agrees."""

    name: str
    cues: tuple[str, ...]
    """Text that has none of these, in any case, is not searched."""
    pattern: re.Pattern[str]
    sample: str
    """A text with `{}` where the secret stands."""
    secret: str = made_up(20)
    test: Callable[[str, bool], bool] = _is_literal
    shortest: int = 0
    """Text that has no word of this length is not searched."""


def _any_case(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


_PASSWORD_CUES = ("pass", "pwd", "identified by")
_KEY_CUES = ("secret", "token", "credential", "auth", "key", "pass", "pwd")

RULES = (
    Rule(
        "password in a URL",
        ("://",),
        re.compile(
            r"://[^\s:/]{0,128}+:(?!\d{1,5}[/?,)\"'])(?P<bare>[^\s\"'`]{1,256})@(?=[\w\[$])"
        ),
        "postgres://app:{}@db.internal:5432/shop",
        "p@ss/w0rd",
        lambda value, _: not _STAND_IN.match(value),
    ),
    Rule(
        "token in a URL",
        ("://", "?", "&"),
        re.compile(
            r"(?:://(?=\w{20,128}+@)|[?&](?:key|sig|[\w-]{0,10}[Ss]ignature)=)(?P<bare>[\w%+/=-]++)"
        ),
        "https://{}@errors.example.com/42",
        test=_is_long_key,
    ),
    Rule(
        "Authorization header",
        ("authorization",),
        _any_case(rf"authorization{_IS_SET}[\"'`]?(?:basic|bearer|token|bot|apikey) +{_BARE}"),
        "curl -H 'Authorization: Basic {}'",
        "dXNlcjpwYXNz",
        _is_not_a_word,
    ),
    Rule(
        "bearer token",
        ("authorization", "bearer"),
        _any_case(rf"(?:\bbearer |authorization{_IS_SET}){_VALUE}"),
        "send Bearer {} with each call",
        test=_is_long_key,
    ),
    Rule(
        "cookie",
        ("cookie", "sess", ".sid"),
        _any_case(r"(?:cookie: ?[\w.-]{1,60}|sess(?:ion)?id|\.sid)=(?P<bare>[^\s;\"'`]++)"),
        "Cookie: sid={}; theme=dark",
        test=_is_long_key,
    ),
    Rule(
        "password as an argument",
        (" -",),
        re.compile(
            r"(?:\b(?:mysql|mysqldump|mariadb)\b[^\n]{0,120}? -p|\bredis-cli\b[^\n]{0,120}? -a "
            r"|\b(?:sshpass|docker login)\b[^\n]{0,120}? -p "
            rf"|\bcurl\b[^\n]{{0,200}}? (?:-u|--user) [\"']?[^\s:]{{0,100}}+:){_VALUE}"
        ),
        "mysql -u root -p{} shop",
    ),
    Rule(
        "password setting",
        _PASSWORD_CUES,
        _any_case(rf"(?:{_PASSWORD}=(?!=)|{_PASSWORD}{_IS_SET}(?=\S{{1,200}}+(?:\n|$))){_VALUE}"),
        "DB_PASSWORD={} make run",
        "swordfish",
    ),
    Rule(
        "password in code",
        _PASSWORD_CUES,
        _any_case(rf"(?:{_PASSWORD}(?:{_IS_SET}|>|(?= '))|identified by) ?{_VALUE}"),
        '"password": "{}",',
        "correct horse battery",
        _is_odd_or_quoted,
    ),
    Rule(
        "quoted password in a sentence",
        _PASSWORD_CUES,
        _any_case(rf"{_PASSWORD}(?: for(?: \S{{1,60}}){{1,5}}?)? (?:is|was):? {_QUOTED}"),
        'The password is "{}".',
        "swordfish",
    ),
    Rule(
        "password in a sentence",
        _PASSWORD_CUES,
        _any_case(rf"{_PASSWORD}(?={_IS_SAID}(?=[^\s]{{0,40}}[\d!@#$%^&+-]){_VALUE})"),
        "The password for the staging database is {}, for now.",
        "hunter22",
        _is_odd,
    ),
    Rule(
        "key setting",
        _KEY_CUES,
        _any_case(rf"{_KEY}{_IS_SET}{_VALUE}"),
        "api_key: {}",
        test=_is_key,
    ),
    Rule(
        "auth setting",
        ("auth",),
        _any_case(rf"(?<![a-z])auth{_IS_SET}{_VALUE}"),
        "_auth = {}",
        test=lambda value, quoted: _is_key(value, quoted) and not _LIBRARY.match(value),
    ),
    Rule(
        "key in the environment",
        _KEY_CUES,
        re.compile(rf"_(?:SECRET|TOKEN|API_KEY|SECRET_KEY)=(?!=){_VALUE}"),
        "JWT_SECRET={}",
        "open-sesame",
        lambda value, quoted: len(value) >= 8 and _is_literal(value, quoted),
    ),
    Rule(
        "key under a longer name",
        _KEY_CUES,
        re.compile(
            r"(?:(?:PASSWORD|SECRET|TOKEN|KEY)_(?!ID|SHA|HASH|NAME|ARN)[A-Z\d_]{1,30}+"
            rf"|(?<!CACHE)(?<!PUBLIC)(?<!IDEMPOTENCY)_KEY){_IS_SET}{_VALUE}"
        ),
        "SECRET_KEY_BASE={}",
        test=_is_long_key,
    ),
    Rule(
        "key in a sentence",
        _KEY_CUES,
        _any_case(rf"(?:{_KEY}|(?<![a-z])auth|{_PASSWORD})(?={_IS_SAID}(?=\S{{16}}){_VALUE})"),
        "Our API key for the sandbox is {}.",
        made_up(32, "3f9a1c7e5b2d"),
        _is_long_key,
    ),
    Rule(
        "password in another language",
        tuple(_FOREIGN_PASSWORD.split("|")),
        # Turkish and Nordic languages join "its" or "the" to the word.
        _any_case(rf"(?:{_FOREIGN_PASSWORD})(?:s[iı]|m[iı]z|e?t)?(?![a-z]){_THEN_SAID}"),
        "Das Passwort ist {}.",
        "hunter22",
        _is_odd,
    ),
    Rule(
        "English label in another language",
        _PASSWORD_CUES,
        _any_case(rf"{_PASSWORD}{_IS_IN_OTHER_WORDS}{_OPENS}{_ASCII_VALUE}"),
        "数据库 password 是 {}，请保密",
        "hunter22",
        _is_odd,
    ),
    Rule(
        "key in another language",
        (*_FOREIGN_KEY.split("|"), *_KEY_CUES),
        _any_case(rf"(?:{_FOREIGN_KEY}|{_KEY}(?={_IS_IN_OTHER_WORDS}))(?![a-z]){_THEN_SAID}"),
        "接口密钥是{}。",
        made_up(32, "3f9a1c7e5b2d"),
        _is_long_key,
    ),
    Rule(
        "AWS secret key",
        ("",),
        re.compile(r"(?<![\w/+.-])(?P<bare>[A-Za-z0-9/+]{40})(?![\w/+=-])"),
        "and its other half, {}.",
        made_up(19) + "/" + made_up(20),
        _is_base64_key,
        shortest=40,
    ),
)

_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?:(?!-----).)*+-----END [A-Z0-9 ]{0,50}-----"
    r"|(?:(?:\s|\\[rn]){1,40}+[A-Za-z0-9+/=]{16,}+)++)",  # a key that was cut short
    re.DOTALL,
)
_SHAPE = re.compile(
    # A key may follow an escape such as `\n` or `%3D` with no space between.
    r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))"
    rf"(?:{'|'.join(shape.pattern for shape in SHAPES)})",
    re.ASCII,
)
_CUES = frozenset(cue for rule in RULES for cue in rule.cues)
_ASCII_CUES = frozenset(filter(str.isascii, _CUES))


def redact(text: str) -> str:
    """The text with `[redacted]` in place of each credential."""
    text = _PRIVATE_KEY.sub(MARK, text)
    long_words = [word for word in text.split() if len(word) >= SHORTEST]
    if holds_key(" ".join(long_words)):
        text = _SHAPE.sub(MARK, text)
    lower, longest = text.lower(), max(map(len, long_words), default=0)
    cues = {cue for cue in (_ASCII_CUES if lower.isascii() else _CUES) if cue in lower}
    for rule in RULES:
        if longest >= rule.shortest and not cues.isdisjoint(rule.cues):
            text = _apply(rule, text)
    return text


def holds_key(text: str) -> bool:
    """Whether it has a credential of a known shape. This makes no guess from the words around."""
    return _SHAPE.search(text) is not None


def _apply(rule: Rule, text: str) -> str:
    parts, done = [], 0
    for match in rule.pattern.finditer(text):
        quoted = match.groupdict().get("quoted") is not None
        start = match.start("quoted" if quoted else "bare")
        value = match["quoted"] if quoted else match["bare"].rstrip(_CLOSING)
        if value and start >= done and rule.test(value[:300], quoted):
            parts += [text[done:start], MARK]
            done = start + len(value)
    return "".join(parts) + text[done:]
