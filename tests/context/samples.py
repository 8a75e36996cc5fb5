"""Made-up secrets and personal data, built at run time. scripts/measure-redaction uses them too."""

import base64
import random
import string
import textwrap

LETTERS = string.ascii_letters + string.digits
HEX = "0123456789abcdef"
UPPER = string.ascii_uppercase + "234567"


def token(seed=0):
    return "ghp_" + "".join(random.Random(seed).choices(LETTERS, k=36))


def key_lines(seed=0, width=64):
    return textwrap.wrap(base64.b64encode(random.Random(seed).randbytes(1190)).decode(), width)


def pem(lines, label="RSA PRIVATE KEY"):
    return "\n".join([f"-----BEGIN {label}-----", *lines, f"-----END {label}-----"])


def _maker(seed):
    chance = random.Random(seed)
    return lambda count, alphabet=LETTERS: "".join(chance.choices(alphabet, k=count))


def _card(body):
    total = sum(sum(divmod(int(digit) * (2 - place % 2), 10)) for place, digit in enumerate(body[::-1]))
    return body + str(-total % 10)


def _iban(country, account):
    number = int("".join(str(int(each, 36)) for each in f"{account}{country}00"))
    return f"{country}{98 - number % 97:02}{account}"


def targeted(seed):
    """Forms that our own patterns were written for: name -> (text with `§` for the value, value)."""
    some = _maker(seed)
    digits = string.digits
    key = key_lines(seed)
    return {
        "AWS key id": ("use § here", "AKIA" + some(16, UPPER)),
        "AWS secret": ("aws_secret_access_key = §", some(40)),
        "Anthropic OAuth": ("use §", "sk-ant-oat01-" + some(95)),
        "OpenAI": ('OpenAI("§")', "sk-proj-" + some(100)),
        "GitHub": ("use §", token(seed)),
        "Slack": ("use §", f"xoxb-{some(12, digits)}-{some(13, digits)}-{some(24)}"),
        "shell password": ("export DB_PASSWORD=§", "hunter" + some(4)),
        "Python password": ('password: str = "§"', "Tr0ub4dor&" + some(3)),
        "YAML password": ("  password: §", "s3cr3t" + some(5)),
        "JSON secret": ('{"clientSecret": "§"}', some(32)),
        "API key": ("api_key = '§'", some(32, HEX)),
        "token": ('const authToken = "§";', some(40)),
        "URL": ("postgres://app:§@db.internal:5432/app", some(14)),
        "bearer": ("curl -H 'Authorization: Bearer §'", some(40)),
        "PEM": (pem(["§"]), "\n".join(key)),
        "PEM in JSON": ('"' + pem(["§"]).replace("\n", "\\n") + '"', "\\n".join(key)),
        "PEM, no end": ("-----BEGIN PRIVATE KEY" + "-----\n§", "\n".join(key[:3])),
        "PEM, no start": ("§\n-----END PRIVATE KEY-----", "\n".join(key[-3:])),
        "PEM, middle": ("§", "\n".join(key[5:12])),
        "OpenSSH": (pem(["§"], "OPENSSH PRIVATE KEY"), "\n".join(key_lines(seed, 70))),
        "e-mail": ("Write to §.", f"jane.{some(5, string.ascii_lowercase)}@" + "corp-mail.co.uk"),
        "card": ("card=§", _card("4" + some(14, digits))),
        "card in groups": ("pay § now", " ".join(textwrap.wrap(_card("55" + some(13, digits)), 4))),
        "IBAN": ('"§"', _iban("DE", some(18, digits))),
        "IBAN in groups": ("to § EUR", " ".join(textwrap.wrap(_iban("BE", some(12, digits)), 4))),
    }


def untargeted(seed):
    """Forms that no pattern of ours was written for. Keep it so: they estimate recall on the unforeseen."""
    some = _maker(seed)
    digits = string.digits

    def encoded(text):
        return base64.urlsafe_b64encode(text.encode()).decode().rstrip("=")

    vendors = {
        "GitHub fine-grained": f"github_pat_11{some(20)}_{some(59)}",
        "GitLab": "glpat-" + some(20),
        "Stripe": "sk_live_" + some(24),
        "Google": "AIzaSy" + some(33),
        "Google OAuth": "GOCSPX-" + some(28),
        "SendGrid": f"SG.{some(22)}.{some(43)}",
        "npm": "npm_" + some(36),
        "PyPI": "pypi-AgEIcHlwaS5vcmc" + some(70),
        "Hugging Face": "hf_" + some(34, string.ascii_letters),
        "DigitalOcean": "dop_v1_" + some(64, HEX),
        "Shopify": "shpat_" + some(32, HEX),
        "Databricks": "dapi" + some(32, HEX),
        "Linear": "lin_api_" + some(40),
        "Doppler": "dp.pt." + some(43),
        "Vault": "hvs." + some(95),
        "Groq": "gsk_" + some(52),
        "Postman": f"PMAK-{some(24, HEX)}-{some(34, HEX)}",
        "age": "AGE-SECRET-KEY-1" + some(58, "QPZRY9X8GF2TVDW0S3JN54KHCE6MUA7L"),
        "Telegram": f"{some(10, digits)}:AA{some(33)}",
        "JWT": ".".join([encoded('{"alg":"HS256"}'), encoded(f'{{"sub":"{some(20)}"}}'), some(43)]),
    }
    return {name: ('connect("§")', value) for name, value in vendors.items()} | {
        "Slack webhook": (
            f"https://hooks.slack.com/services/T{some(8, UPPER)}/B{some(10, UPPER)}/§",
            some(24),
        ),
        "Discord webhook": (f"https://discord.com/api/webhooks/{some(18, digits)}/§", some(68)),
        "Sentry DSN": ("https://§@o123456.ingest.sentry.io/1234567", some(32, HEX)),
        "curl -u": ("curl -u deploy:§ https://ci.internal/", some(16)),
        "mysql -p": ("mysql -uroot -p§ app", some(12)),
        "XML element": ("<password>§</password>", some(14)),
        "positional argument": ('login("admin", "§")', some(14)),
        "cookie": ("Cookie: sessionid=§", some(32, HEX)),
        "prose": ("the staging password is §", some(12)),
        "nameless hex": ('KEY = "§"', some(64, HEX)),
    }


def is_hidden(value, text):
    """No eight characters in a row of the value are left."""
    return not any(value[at : at + 8] in text for at in range(len(value) - 7))
