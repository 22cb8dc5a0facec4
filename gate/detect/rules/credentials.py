"""Tell a credential from what stands in its place: a placeholder, a local default, or a piece of code."""

import binascii
import re

# The regexes stay strings, so that a run which meets no credential compiles none.
_PIECE = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+"
_UNSPEAKABLE = r"^[^aeiouy]+$|[^aeiouy]{5}|q[^ul]|[jvz][^aeiouy]|[^aeiouyn]x"
_JOINED_NAME = r"(?:(?:[a-z]+[0-9]*|[A-Z]+[0-9]*|[0-9]+)(?:[_./:-]+|[;,]?$)){3,}"
_BLANKED = r"x{8}|X{8}|EXAMPLE(?:KEY)?$|(?i:[_-](?:your|example|dummy)[_-]|placeholder|redacted|[_-]here$)"
_SAMPLE_SIGNATURES = (".SflKxwRJSMeKKF2Q", ".KMUFsIDTnFmyG3nM")  # of the web tokens that tutorials copy from jwt.io
_TEMPLATE = (
    r"^(?:[$#%]?[{(<\[]+[\w .:|/$-]*[})>\]s]*|\$[A-Z_0-9]+|\$[a-z_:]+|\$[A-Za-z][a-z]{2,}\w*|%\w+%|%[a-z]|\W+)$"
    r"|[{<](?:[a-z_ .-]{4,}|[A-Z_ ]{4,})[}>]|\$\{[A-Za-z_]{3}|\{\{ |\*{3}|\.{3}|^%[A-Z]{5,}\b"
    r"|^ENC[(\[]|^\$(?:2[aby]|[156y]|argon2\w+)\$"
)
_ADVICE = r"x{4}|^your|example|change[_-]?(?:me|this|it)|replace[_-]?me|placeholder|redacted|dummy|[_-]here$"
_STOCK_WORDS = (
    r"(?:p[a4@]ss(?:w[o0]r?d|wd|phrase)?|pwd?|s[e3]cr[e3]t|token|key|api|my|the|some|new|old|db|url|proxy|user(?:name)?"
    r"|test(?:ing)?|dev|local|demo|sample|default|wrong|invalid|foo|bar|baz|none|null|abc(?:def?)?|xyz|xxx|yyy|zzz|repo"
    r"|postgres|mysql|redis|minio|guest|root|admin|tiger|123(?:456?(?:78?9?0?)?|4)?|[\W_])"
)
_NAME = (
    r"(?:[a-z_]+|[A-Z_]+|[A-Z]?[a-z_]{2,}(?:[A-Z][a-z_]{2,}|[A-Z]{2,3})+|[A-Z][a-z]{2,}"
    r"|[A-Z]?[a-z][a-z0-9]+_\w+|[a-z]+[0-9]{2}[a-z]{4,})"
)
_EXPRESSION = (
    rf"""\\?[&*!@$]?{_NAME}[0-9]{{0,3}}(?:(?:\??\.|->|::)[A-Za-z_]{{2}}[\w.>:?!-]*|(?=[(\[<]))"""
    r"""(?:[(\[<][\w.,'"()\[\]<>{}$/:=&*%\\-]*)?"""
)
_NOT_A_VALUE = (
    r"://|^[~.]{0,2}/[a-z_.-]{3,}/|^arn:|^[\w.+-]+@[\w-]+\.[a-z.]{2,}$|\.(?:txt|pem|key|json|ya?ml|html?|[jt]sx?|py|md)$"
    r"|^[\^~>=<v]*[0-9]+\.[0-9]+\.|^[0-9]{4}-[0-9]{2}-[0-9]{2}|/[0-9]{8}/"
    r"|^/\^|^\[[\"']|\(\?[:=<]\S*\)|\[(?:a-z|A-Z|0-9)|^pk_(?:live|test)_|^0x[0-9a-fA-F]{40}$"
)
_CODE_WORD = r"pass|pwd|secret|hash|(?:base|utf|sha|md|int|argon|pbkdf|aes|oauth)[_-]?[0-9]"
_LOCAL_HOST = r"[\w%-]+|127\.[0-9.]+|0\.0\.0\.0|\[::1\]|host\.docker\.internal|.*\.localhost"
_EXAMPLE_HOST = r"(?:.*\.)?(?:(?:example|host|domain|server)\.(?:com|org|net)|example|test|invalid)"
_LONGEST_JUDGED = 200  # a longer value is judged by its start, so that time stays linear


def is_blanked_token(token: str) -> bool:
    """Only marks that chance cannot make count: a wrong guess would let a real token out."""
    return any(signature in token for signature in _SAMPLE_SIGNATURES) or bool(re.search(_BLANKED, token))


def is_blanked_key(block: str) -> bool:
    """Whether a private key's body is a template's slot, crossed out, or cut before a whole line of it."""
    body = re.sub(r"-*(?:BEGIN|END) [A-Z0-9 ]{1,40}-*|\\[nr]", " ", block)
    rest, marks = re.subn(r"(?i)x{4,}|\.{3}|[{<]|%s|\b(?:your|here|redacted)\b", "", body)
    return marks > 0 and len(re.findall("[A-Za-z0-9+/]", rest)) < 64


def is_stand_in(value: str) -> bool:
    small = value[:_LONGEST_JUDGED].lower()
    if re.search(_TEMPLATE, value[:_LONGEST_JUDGED]) or re.search(_ADVICE, small):
        return True
    return len(re.sub(_STOCK_WORDS, "", small)) <= 1 or len(set(small)) <= 2


def is_random(value: str) -> bool:
    """Names and phrases fall into words that can be spoken; what a generator makes does not."""
    pieces = re.findall(_PIECE, value[:_LONGEST_JUDGED])
    letters = sum(len(piece) for piece in pieces if piece.isalpha())
    spoken = sum(len(piece) for piece in pieces if _is_word(piece))
    if re.search("(?i)abcdefg|1234567", value) or len(set(value)) < 7 or not letters:
        return False
    if re.fullmatch("[0-9a-f-]+|[0-9A-F-]+", value):
        return True
    if re.fullmatch(_JOINED_NAME, value[:_LONGEST_JUDGED]):
        return False
    if len(pieces) < 4:
        return spoken == 0 and letters >= 12 and not re.search(_CODE_WORD, value.lower())
    length = sum(map(len, pieces))
    most_spoken = 0.75 if length < 3 * len(pieces) else 0.55  # among short pieces, some are words by chance
    return spoken < most_spoken * length and spoken < 0.9 * letters


def _is_word(piece: str) -> bool:
    if not piece.isalpha() or len(piece) < 3:
        return False
    return not re.search(_UNSPEAKABLE, piece.lower())


def is_key(value: str, *, quoted: bool) -> bool:
    """Whether a value that is named as a key, token or secret is one."""
    return len(value) >= 16 and _is_literal(value, quoted) and is_random(value)


def is_password(value: str, *, quoted: bool) -> bool:
    """Whether a value that is named as a password is one. People choose passwords, so it need not be random."""
    core = value[:_LONGEST_JUDGED] if quoted else value[:_LONGEST_JUDGED].rstrip(".,;:)]}")
    if len(value) < 7 or not _is_literal(value, quoted):
        return False
    if len(value) >= 10 and is_random(core):
        return True
    if not quoted and re.fullmatch(r"[\\&*]{0,2}[\w-]+", core) and re.search(_CODE_WORD, core.lower()):
        return False
    if re.fullmatch("[0-9]{8,}|[a-z]{4,}(?:-[a-z]{3,}){3,}", core):
        return not re.search(_CODE_WORD, core)
    has_digit_or_sign = re.search("[0-9]|[A-Za-z][!#$%&*@^]+[A-Z]", core)
    return bool(has_digit_or_sign and re.search("[A-Za-z].*[A-Za-z]", core))


def _is_literal(value: str, quoted: bool) -> bool:
    value = value[:_LONGEST_JUDGED]
    # One space may be part of a password; a sentence has more, or words on both sides of it.
    if value.count(" ") > 1 or re.search(r"(?:^|[a-z]{3}:?) | [a-z]{3}| $", value) or not value.isascii():
        return False
    core = value if quoted else value.rstrip(".,;:")
    if is_stand_in(core) or re.search(_NOT_A_VALUE, core):
        return False
    if re.fullmatch("[A-Za-z0-9+/]{12,}=*", core) and _encoded_login(core):
        return is_basic_login(core)
    return quoted or not re.fullmatch(_EXPRESSION, core.rstrip(")}"))


def _encoded_login(value: str) -> re.Match[str] | None:
    try:
        return re.fullmatch("([!-9;-~]*):([ -~]*)", binascii.a2b_base64(value + "==").decode())
    except ValueError:
        return None


def is_basic_login(encoded: str) -> bool:
    """Whether the value of a Basic header holds a password."""
    if login := _encoded_login(encoded):
        return is_password(login[2], quoted=True) or is_key(login[1], quoted=True)
    return is_key(encoded, quoted=True)


def opens_account(password: str, *, user: str, host: str) -> bool:
    """Whether the password in an address is worth anything. The less real the host, the more it takes."""
    if len(password) >= 12 and is_key(password.ljust(16, "_"), quoted=True):
        return True
    plain = re.sub("%[0-9A-Fa-f]{2}|;(?i:auth)=.*", "", password)
    if is_stand_in(password) or is_stand_in(plain) or re.fullmatch("[a-z-]{,5}", password):
        return False
    if re.fullmatch(_LOCAL_HOST, host):
        own_part = password.replace(user, "")
        return not (is_stand_in(own_part) or re.fullmatch("[a-z_-]{,24}[0-9]{,3}", own_part))
    if re.fullmatch(_EXAMPLE_HOST, host):
        return password != user and not re.fullmatch("[a-z-]{,10}", password)
    return True
