"""The shapes of credentials that announce themselves, each beside a sample that it must match.

Samples are put together at run time, so that no scanner takes them for real. Every repeat is
bounded or possessive, so that no text makes a search slower than linear.
"""

from typing import NamedTuple


class Shape(NamedTuple):
    """One issuer's credentials, as a regular expression."""

    name: str
    pattern: str
    sample: str


def made_up(size: int, alphabet: str = "q7Zk2Vx9Lm4Tb8Rw3Hn6Yd") -> str:
    return (alphabet * size)[:size]


_HEX = "3f9a1c7e5b2d"
_CAPS = "Q7ZK2VX5LM4T"
_MIXED = r"(?=[\w-]{0,80}\d)(?=[\w-]{0,80}[A-Z])"  # unlike `sk-learn-compatible-estimators`

SHORTEST = 15
"""No shape matches fewer characters, and none matches a space."""

SHAPES = (
    Shape("Anthropic", r"sk-(?:ant|proj|svcacct|or-v1)-[\w-]{16,}+", "sk-ant-" + made_up(40)),
    Shape("OpenAI", rf"sk-(?:[A-Za-z0-9]{{20}}|{_MIXED}[\w-]{{20}})[\w-]*+", "sk-" + made_up(48)),
    Shape("Stripe", r"[sr]k_(?:live|test|prod)_[A-Za-z0-9]{10,}+", "sk_live_" + made_up(24)),
    Shape("Stripe webhook", r"whsec_[A-Za-z0-9+/=]{16,}+", "whsec_" + made_up(32)),
    Shape("GitHub", r"gh[pousr]_[A-Za-z0-9]{20,}+", "ghp_" + made_up(36)),
    Shape("GitHub fine-grained", r"github_pat_\w{20,}+", "github_pat_" + made_up(82)),
    Shape("GitLab", r"gl(?:pat|dt|rt|ptt|cbt|oas)-[\w-]{16,}+", "glpat-" + made_up(20)),
    Shape("AWS", r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}\b", "AKIA" + made_up(16, _CAPS)),
    Shape("Google", r"AIza[\w-]{30,}+", "AIza" + made_up(35)),
    Shape("Google OAuth", r"(?:ya29\.|GOCSPX-|1//0)[\w-]{20}[\w-]*+", "ya29." + made_up(60)),
    Shape("Slack", r"(?:xox[abceprs]|xapp)-[\w-]{10,}+", "xoxb-" + made_up(40)),
    Shape("npm", r"npm_[A-Za-z0-9]{30,}+", "npm_" + made_up(36)),
    Shape("PyPI", r"pypi-Ag[\w-]{20,}+", "pypi-Ag" + made_up(60)),
    Shape("RubyGems", r"rubygems_[0-9a-f]{40,}+", "rubygems_" + made_up(48, _HEX)),
    Shape("Docker", r"dckr_[po]at_[\w-]{20,}+", "dckr_pat_" + made_up(27)),
    Shape("Hugging Face", r"hf_[A-Za-z0-9]{30,}+", "hf_" + made_up(34)),
    Shape("model hosts", r"(?:gsk_|xai-|pplx-|r8_|tvly-)[A-Za-z0-9]{30,}+", "gsk_" + made_up(52)),
    Shape("LangSmith", r"lsv2_(?:pt|sk)_\w{30,}+", "lsv2_pt_" + made_up(43)),
    Shape("SendGrid", r"SG\.[\w-]{16,80}+\.[\w-]{16,}+", f"SG.{made_up(22)}.{made_up(43)}"),
    Shape("Twilio", r"SK[0-9a-f]{32}\b", "SK" + made_up(32, _HEX)),
    Shape("Mailchimp", r"[0-9a-f]{32}-us\d{1,2}\b", made_up(32, _HEX) + "-us14"),
    Shape("Shopify", r"shp(?:at|ca|pa|ss)_[0-9a-fA-F]{32}", "shpat_" + made_up(32, _HEX)),
    Shape("Square", r"sq0(?:atp|csp)-[\w-]{20,}+", "sq0atp-" + made_up(22)),
    Shape("DigitalOcean", r"do[opr]_v1_[0-9a-f]{64}", "dop_v1_" + made_up(64, _HEX)),
    Shape("Databricks", r"dapi[0-9a-f]{32}", "dapi" + made_up(32, _HEX)),
    Shape("Vault", r"hv[sbr]\.[\w-]{24,}+", "hvs." + made_up(90)),
    Shape("Atlassian", r"ATATT3[\w=-]{30,}+", "ATATT3" + made_up(180)),
    Shape("Linear, Notion", r"(?:lin_api|ntn|secret)_[A-Za-z0-9]{40,}+", "ntn_" + made_up(46)),
    Shape("Supabase", r"(?:sbp_|sb_secret_)[\w-]{30,}+", "sbp_" + made_up(40)),
    Shape("Grafana, Sentry", r"(?:glsa|glc|sntry[su])_[\w+/=]{30,}+", "glsa_" + made_up(41)),
    Shape("Tailscale", r"tskey-[a-z]{3,8}-[\w-]{20,}+", "tskey-auth-" + made_up(40)),
    Shape("Telegram", r"(?:bot)?\d{8,10}:AA[\w-]{30,}+", "123456789:AA" + made_up(33)),
    Shape("age", r"AGE-SECRET-KEY-1[A-Z0-9]{50,}+", "AGE-SECRET-KEY-1" + made_up(58, _CAPS)),
    Shape("covey", r"covey_[0-9a-f]{40,}+", "covey_" + made_up(48, _HEX)),
    Shape(
        "JWT",
        r"eyJ[\w-]{8,4000}+\.[\w-]{2,}+\.[\w-]*+",
        f"eyJ{made_up(20)}.eyJ{made_up(40)}.{made_up(43)}",
    ),
    Shape(
        "chat webhook",
        r"(?:hooks\.slack\.com/(?:services|workflows)|discord(?:app)?\.com/api/webhooks)"
        r"/[\w/-]{20,}+",
        "hooks.slack.com/services/" + f"T01/B02/{made_up(24)}",
    ),
)
