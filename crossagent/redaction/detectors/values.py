"""Judges a value by its looks. The less its surroundings say, the more it must look like a secret."""

import re

_FILLER = re.compile(
    rb"(?i)\.\.\.|\*\*\*|xxxx|redacted|example|placeholder|change.?me|replace.?me|your[_ -]|dummy"
    rb"|\xe2\x80[\xa2\xa6]"  # a bullet or an ellipsis
)
_TEMPLATE = re.compile(
    rb"\$\{[^}]{0,200}+\}+|\{\{[^}]{0,200}+\}\}|[#$%]?\{[\w.\[\]()!:]{0,80}+\}"  # ${x}, {{ x }}, {x}
    rb"|\$\([\w ./-]{1,200}+\)|<[\w -]{1,80}+>|@\w++@"  # $(x), <x>, @x@
    rb"|%\(\w++\)[sr]|%\w++%|%[sdqvr]\b"  # %(x)s, %x%, %s
    rb"|(?<![A-Za-z0-9$])\$(?![A-Z]?[a-z]++[0-9]{2})(?:env:)?[A-Za-z_]\w*+"  # $x, but not $Summer24
)
_OPENS_TEMPLATE = re.compile(rb"\$\{|\{\{|\$\([a-z]+\b|<%|\{%|\$[0-9]\Z")
_IS_TEMPLATE = re.compile(
    rb"\$?\{\{ ?[\w.]+ ?\}\}|\$\{\w+\}|\$[A-Z0-9_]+|.{0,8}\xc2\xab[\w -]+\xc2\xbb"
)  # «x»
_FILLED_IN = re.compile(
    rb"(?:\$?\{\{.{0,400}?\}\}|[$#]?\{[^{}]{0,400}+\}|\$\(.{0,400}\)|`[^`]{0,400}+`"
    rb"|<[\w -]{1,80}+>|%\w++%|%[sv]"
    rb"|\$(?![A-Z]?[a-z]++[0-9]{2})(?:env:)?(?:[A-Za-z_]++[0-9]?(?:_\w++)?|[A-Z0-9_]++)|\.\.\.)"
    rb"(?:[:/@._-]?(?:\$\{[^{}]{0,400}+\}|\$[A-Z_][A-Z0-9_]*+))*+"
)
_PATH_OR_OPTION = re.compile(rb"(?:~/|/(?=[\w.-]*+/|[a-z.]++\Z)|[A-Z]:\\|--[a-z])[\w./\\*=-]*+")
_URL = re.compile(rb"[a-z+]{2,20}://|\.\.?/[\w./-]+\Z")
_SAYS_WHAT_BELONGS = re.compile(
    rb"(?i)(?<!com)pass|pwd|secret|token|(?<![mdh]o[nc])(?<!tur)key|(?<![a-z])(?:cred|auth)"
    rb"|none|null|true|false|string|required|optional|undefined|boolean"
)
_TERM = re.compile(
    rb"(?i)(?:sha|md(?=[245])|aes|rsa|des|curve|secp|prime|pkcs|pbkdf|argon|blake|chacha|poly|salsa|crc"
    rb"|ecdsa|ed(?=25519|448)|x(?=509|25519)|nistp|ripemd|shake|keccak|cipher|\b[hrep]s"  # cryptography
    rb"|utf|ucs|base|latin|int|float|amd|arm|win(?=32|64)"  # encodings and machines
    rb"|ipv|tlsv?|sslv?|http|oauth|saml|socks|krb|ldapv|proto"  # protocols
    rb"|rfc|iso|cve|pep|issue|level|line|version|sigv|\bv"  # numbered things
    rb"|(?-i:(?<=[a-z])V|(?<=[A-Z])v|(?<=[a-z])[UIF](?=8|16|32|64))"  # SignatureV4, CIDRv6, AtomicU32
    rb"|python|sqlite|psycopg|urllib|boto|jinja|log(?=4j))"  # libraries
    rb"[-_]?[0-9]++(?:[_.-][0-9]++)*+(?:id\b|[a-z][0-9]?\b)?"
    rb"|\b(?:route|windows|ubuntu|postgres|node|java|auth|cookie|power)[0-9]{1,2}\b"
    rb"|[iakl](?:18|11|8|10)[nys](?![a-z])|\b2fa"
)
# An odd joint is a place where one character follows another as it seldom does in a name.
_ODD_JOINT = re.compile(
    rb"[0-9](?=[A-Za-z])(?![A-Z][a-z]{3})"  # a digit, then a letter that starts no word
    rb"|[A-Za-z](?=[013-9][a-z])"  # a digit inside a word, but not that of `str2int`
    rb"|(?:[a-z](?=[A-Z])|[A-Z](?=[A-Z][a-z]))"  # a capital that starts no word
    rb"(?![A-Z][a-z]{2}|I[dfnps]|[TNDG]o|By|O[fnr]|A[st]|Up|Db|[A-Z]{2,5}\b)"
)
_WORD = re.compile(rb"(?=.{0,2}[aeiou])(?:[A-Z][a-z]{2,}+|[a-z]{4,}+)|(?<![^_])[A-Z0-9]{3,12}(?=_)")
_CODE = re.compile(
    rb"\w(?:[?!]?\.|::|->|[/=_])[$A-Za-z_]"  # a member, a path, a name in parts
    rb"|[\w>][(\[<{][\w\"'$&*)\]}>:-]"  # a call, an index, a generic type
    rb"|[a-z]:[0-9]++(?:-[0-9]++)?\W*+\Z|\\[a-z]"  # a line or a port, an escape
)
_SOMETHING_ELSE = re.compile(
    rb"\s|://|@[a-z-]{2,}+\.[a-z.]{2,}+\Z"  # words, a URL, an address
    rb"|\\|%[0-9A-F]{2}.*%[0-9A-F]{2}|%2[Ff][a-z]{3}"  # escaped text
    rb"|\A\W*+(?:0x)?[0-9a-fA-F:.TZ+-]++\W*+\Z"  # a number, a hash, an id, a date
    rb"|\A0[xX][0-9a-fA-F_.]{2}|\A[0-9.]++[eE][-+]|\Av[0-9]++\.[0-9]"  # other numbers, a version
    rb"|\A[A-Z_]++[0-9]++[=:]\Z"  # the start of a message or a setting
)
# A query string is not one secret. Each of its fields is judged by its own name.
_QUERY = re.compile(rb"[?&]?[A-Za-z_]{2}[\w.\[\]-]*+=[^&]*+&[a-z_]{2}[\w.\[\]-]*+=")
_WORD_AND_NUMBER = re.compile(
    rb"[A-Za-z]{4}[0-9]|[A-Za-z][0-9][a-z]{2}"  # hunter2, s3cret
    rb"|[A-Za-z][!@#$%^&*+?~]++[0-9]|[0-9][!@#$%^&*?]|\A[A-Z][a-z]{3,}+[-_.][0-9]{2}"  # Top#1, Top1!, Fall_24
)
_VARIABLE = re.compile(
    rb"(?i:[a-z_]{0,30}(?:pass|pwd|secret|token|key|user)[a-z]*+[0-9]{1,2}|[a-z][0-9]passw(?:or)?d)\W?"
    rb"|[a-z]\w+(?:Key|Password|Token|Secret)\W?|\w+P(?:rivate|ublic)Key\W?"
)
_NUMBER_OR_VERSION = re.compile(rb"0x\w{1,31}|0x\w*_\w*|v[0-9]+\.[0-9]+\.[0-9].*")
_ALL_SORTS = re.compile(rb"(?=.*[A-Z])(?=.*[a-z])(?=.*[^\w./:-])[^\s\\\x80-\xff]{8,64}+")
_REGEX = re.compile(rb"\(\?(?::|<?[=!])|\\[sSdDwW][*+{]|\[\^?(?:a-z|A-Z|0-9)|[a-z]{4}\?\|[a-z]{4}")
_DIGIT = re.compile(rb"[0-9]")
_UUID = re.compile(rb"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_HEXADECIMAL = re.compile(rb"(?:[A-Za-z_-]{1,20}[_-]|0x)?(?:[0-9a-f-]{16,}+|[0-9A-F-]{16,}+)")


def is_filled_in(value: bytes) -> bool:
    """Return whether all of the value comes from elsewhere: from variables, a command or a template."""
    return _FILLED_IN.fullmatch(value) is not None


def is_filler(value: bytes) -> bool:
    """Return whether the value holds a stand-in such as `xxxx` or `changeme`."""
    return _FILLER.search(value) is not None


def is_label(value: bytes) -> bool:
    """Return whether the value only says what belongs there, as in `user:password@host`."""
    is_words = re.fullmatch(rb"[\[(]*[A-Za-z_.:/ -]+[\])]*", without_terms(value)) and not is_scrambled(value)
    return bool(is_words and _SAYS_WHAT_BELONGS.search(value))


def is_placeholder(value: bytes) -> bool:
    """Return whether the value is filler, a label, a path, a regex or a template."""
    if is_filler(value) or is_label(value) or not re.search(rb"[A-Za-z0-9]", value):
        return True
    if _URL.match(value) or _IS_TEMPLATE.fullmatch(value) or _REGEX.search(value):
        return True
    if (_PATH_OR_OPTION.fullmatch(value) or _OPENS_TEMPLATE.match(value)) and not is_scrambled(value):
        return True
    # A password can hold `$x` or `{m}` by chance. Then the name or the rest of it is no word.
    rest, templates = _TEMPLATE.subn(b" ", value)
    return templates > 0 and not _odd_joints(value) and not re.search(rb"[A-Za-z][0-9]", without_terms(rest))


def is_scrambled(value: bytes, one_in: int = 8) -> bool:
    """Return whether letters and digits mix as they do in no name.

    At least one joint in `one_in` must be odd. In random text about one in three is.
    """
    if _odd_joints(value) < max(2, len(value) / one_in):
        return False
    is_long_name = len(value) > 15 and share_of_words(value) > 0.55 and re.fullmatch(rb"#?[\w-]+", value)
    return not is_long_name


def is_jumbled(value: bytes, may_be_code: bool) -> bool:
    """Return whether capitals, small letters and punctuation mix as in a generated password."""
    if not _ALL_SORTS.fullmatch(value) or share_of_words(value) > 0.5 or _QUERY.match(value):
        return False
    return not may_be_code or _odd_joints(value) > 0


def share_of_words(value: bytes) -> float:
    """Return the fraction of the value's characters that belong to pronounceable words."""
    return sum(map(len, _WORD.findall(value))) / len(value)


def is_uuid(value: bytes) -> bool:
    return _UUID.fullmatch(value) is not None


def is_token(value: bytes) -> bool:
    """Return whether the value looks machine-made, like a token or a hash."""
    if len(value) < 12 or not re.fullmatch(rb"[\w.~+/=:|%-]+", value):
        return False
    if _NUMBER_OR_VERSION.fullmatch(value) or is_variable(value):
        return False
    if _HEXADECIMAL.fullmatch(value):
        return len(set(value)) > 6 and not value.isdigit() and b"0123456" not in value
    return is_scrambled(value, one_in=10)


def is_variable(value: bytes) -> bool:
    """Return whether the value reads as a variable's name, such as `password2` or `testP256Key`."""
    return _VARIABLE.fullmatch(value) is not None


def is_code(value: bytes) -> bool:
    """Return whether unquoted text reads as an expression or a path."""
    return b"\\u" in value or (_CODE.search(value) is not None and not is_scrambled(value))


def looks_like_password(value: bytes, shortest: int = 8) -> bool:
    """Return whether the value is neither a word, a name, code, a hash nor a term such as `sha256`."""
    if not shortest <= len(value) <= 200 or (value.islower() and value.isalpha()):
        return False
    if _SOMETHING_ELSE.search(value) or _QUERY.match(value) or is_variable(value):
        return False
    if len(value) > 20 and re.fullmatch(rb"[A-Z][A-Za-z0-9-]+[a-z]", value) and share_of_words(value) > 0.75:
        return False  # a long name with a number inside
    is_chosen = _WORD_AND_NUMBER.search(without_terms(value)) and not _CODE.search(value)
    is_mixed = _odd_joints(value) and re.search(rb"\w[!@#$%^&~?|]|[!#%^~?|]\w", value)
    return bool(is_chosen or is_mixed or is_scrambled(value)) and not is_placeholder(value)


def without_terms(value: bytes) -> bytes:
    """Remove terms such as `sha256` and `utf-8`, whose digits are no sign of a secret."""
    return _TERM.sub(b" ", value) if _DIGIT.search(value) else value


def _odd_joints(value: bytes) -> int:
    """Count the places where one character follows another as it seldom does in a name."""
    return len(_ODD_JOINT.findall(without_terms(value)))
