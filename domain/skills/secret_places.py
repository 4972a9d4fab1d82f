"""Where a secret stands in files, code and commands. Each pattern's group `value` is one.

Every repetition before a value is bounded, so that a search is linear in the text.
"""

import re
from functools import cache

_PASSWORD = (
    r"(?:pass(?:word|wd|phrase|wort)|"
    r"пароль|密码|パスワード|비밀번호|contraseña|senha|mot de passe)"
)
_WORD_START = r"(?:(?<![a-z])|(?-i:(?<=[a-z])(?=[A-Z])))"
_KEY = r"(?:api|access|account|private|secret|signing|encryption|master|license|client)[_-]?key"
_STEM = (
    rf"(?:{_PASSWORD}|secret|token|credentials?|{_KEY}|authorization|cookie|dsn|storepass|keypass|"
    rf"{_WORD_START}(?:pass|(?<![$])pwd?|pin|auth|salt)|"
    r"(?<!primary_)(?<!foreign_)(?<!sort[_-])(?<=[_-])key|(?-i:(?<=[a-z])Key|\bKEY))"
)
# As in DB_PASSWORD_PROD, but not in TOKEN_URL, which only tells of one.
_TELLS_OF_ONE = r"(?:file|path|dir|url|uri|name|id|type|stdin|env|ttl|len|limit|count|expir)"
_NAME = (
    rf"{_STEM}(?:(?<!max_token)s)?"
    rf"(?:(?:[_-]|(?-i:(?<=[a-z])(?=[A-Z0-9])))(?!{_TELLS_OF_ONE})[a-z0-9]{{1,12}}+){{0,2}}"
)
# A quote, which may be escaped, a subscript's end, or Markdown's emphasis.
_CLOSED = r"""(?:\\{0,3}["'])?[\]*`]{0,2}"""
_GAP = r"[ \t]{0,40}+"
_SPACE = r"(?>(?:[ \t]|\\\n){1,40})"
_SIGN = r"(?:=>|:=|\?=|=(?!=)|:(?!:|//)|\uff1a)"

_QUOTED = (
    r'(?:[bru]|\$)?(?:"""(?s:.{0,4000}?)"""|'
    r"'''(?s:.{0,4000}?)'''|"
    r'\\"(?s:.{0,4000}?)\\"|"(?>(?:[^"\\]++|\\(?s:.))*)"|'
    r"'[^']*+'|`[^`\n]*+`)"
)
_BRACKETED = r"\[[^\[\]]{0,4000}+\]|\{[^{}\n]{0,400}+\}"
# A separator ends it only before a space or the next assignment: passwords hold them too.
_BARE = r"""["']?(?>(?:[^\s"'&;,]++|[&;,](?![\s&]|$|[\w ]{1,30}=|["'])|["'](?=\w))+)"""
_VALUE = rf"(?P<value>{_QUOTED}|{_BRACKETED}|{_BARE})"
_ON_THE_LINE = r"(?:[^\n]|(?<=\\)\n){0,200}?"


def _option(programs: str, flag: str) -> str:
    return rf"\b(?:{programs})\b{_ON_THE_LINE}\s(?-i:{flag}){_SPACE}(?!-){_VALUE}"


_BLOCKS = (
    r"(?P<value>-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----"
    r"(?s:.*?)(?:-----END [A-Z ]{0,40}-----|\Z))",
    # YAML: the lines that are indented beneath a name, unless they are a mapping of their own.
    rf"^(?P<indent>[ ]{{0,40}}+)(?:- )?[\w.-]{{0,60}}?{_NAME}:{_GAP}"
    r"(?P<value>(?:[|>][+-]?|(?!\s{1,80}+[\w.-]{1,60}:\s))(?>(?:\n{1,3}(?P=indent)[ ][^\n]*+)+))",
    # YAML, INI and .env: a value without quotes may hold spaces.
    rf"^{_GAP}(?:- )?[\w.-]{{0,60}}?(?:{_PASSWORD}|secret)(?::|[ ]{{1,40}}=)[ ]{{1,40}}+"
    r"""(?P<value>[^\s"'`\[][^\n"'`]*+)$""",
)
_HEADERS = (
    r"authorization:\s{0,3}\w{1,12}[ ]{1,3}(?!\w{1,20}=[\"\[])(?P<value>[\w.~+/=-]+)",
    r"\b(?:bearer|basic)[ ]{1,3}(?!(?-i:[a-z]{1,16}\b))(?P<value>[\w.~+/=-]{8,})",
    r"""cookie:[ ]{0,3}(?P<value>(?>(?:="[^"\n]*+"|[^\n"'=]++|=)+))""",
)
_ADDRESSES = (
    r"://[^\s/:@]{0,200}:(?P<value>[^\s/]{1,500}|(?!\d{1,5}/)[^\s@]{1,200})@",
    r"https?://(?P<value>(?=[^\s/:@]{0,200}\d)[^\s/:@]{8,200})@",
    r"\w:(?P<value>[^\s:]{1,200})@(?:tcp|unix)\(",
    r"[?&](?:key|sig|signature|code)=(?P<value>[^\s&\"']+)",
    # A line of .pgpass.
    r"^[\w.*-]{1,200}:(?:\d{4,5}|\*):[\w*-]{1,64}:[\w*-]{1,64}:(?P<value>\S+)$",
)
_COMMANDS = (
    r"(?<=\s)(?:-u[ ]?|--user[ =])['\"]?(?!\d+:\d+\s|\$\()[^\s:]{1,200}:(?P<value>[^\s'\"]+)",
    rf"\b(?:mysql|mysqldump|mysqladmin|mariadb)\b{_ON_THE_LINE}\s(?-i:-p)(?!\s){_VALUE}",
    _option("sshpass|login|mongo|mongosh|mongodump|mongorestore", "-p"),
    _option("redis-cli", "-a"),
    _option("sqlcmd|bcp|zip|unzip", "-P"),
    _option("ldap[a-z]{3,6}", "-w"),
    _option("openssl", "-[kK]"),
    _option("secret set", "-b|--body"),
    rf"\bhtpasswd -\w{{0,4}}b\w{{0,4}} \S{{1,200}} \S{{1,200}} {_VALUE}",
    rf"\bvault login (?!-){_VALUE}",
    r"\bsqlplus (?:-\w )?\w{1,60}/(?P<value>[^\s@]+)",
    r"\b(?:echo|printf) (?:-n )?(?P<value>[^|\n]{1,200}?) ?\|"
    r"[^|\n]{0,200}?(?:-stdin|--with-token|sudo -S|chpasswd|secret (?:set|create))",
    rf"(?<!\S)(?:--[\w-]{{0,40}}?{_NAME}|-(?:storepass|keypass|password)){_SPACE}"
    rf"(?!-|id=){_VALUE}",
    rf"\b(?:(?-i:ENV|ARG)|set|setx|setenv) (?:-\w{{1,3}} )?\S{{0,100}}?{_NAME}{_SPACE}"
    rf"(?![=-]|to\b|in\b|for\b){_VALUE}",
)
# A word of prose is no password: one has a digit, a sign, or a capital inside it.
_UNLIKE_A_WORD = r"(?=\S{1,60}?(?:[\d!@#$%^&*+]|(?-i:[a-z][A-Z])))"
_PROSE = (
    r"\b(?:password|identified by)\s{1,3}(?P<value>'[^'\n]*'|\"[^\"\n]*\")",
    rf"\b(?:{_PASSWORD}|secret|token|api key)(?: (?:for|of|on|to)(?: \S{{1,40}}){{1,3}}?)?"
    rf" (?:is|was)[: ]{{1,3}}(?=\S{{0,60}}[^\sa-z.,]){_VALUE}",
    rf"\b{_PASSWORD} (?:to )?(?![=:-]){_UNLIKE_A_WORD}{_VALUE}",
)
_ASSIGNMENTS = (
    # A name and its value side by side, as in Kubernetes, ECS and .NET.
    rf"""\b(?:name|key){_CLOSED}[:=] ?\\?["']?[\w.-]{{0,60}}?{_NAME}{_CLOSED},?\s{{0,40}}+"""
    rf"""\\?["']?value{_CLOSED}[:=] ?{_VALUE}""",
    rf"""\(["'][\w.-]{{0,60}}?{_NAME}["'], ?(?P<value>{_QUOTED})""",
    rf"<[\w:-]{{0,40}}?{_NAME}>(?P<value>[^<]{{1,4000}}+)</",
    # Between the name and the value may stand a type, or a tag of YAML's.
    rf"{_NAME}{_CLOSED}(?:: ?&?(?:str|string|bytes)(?= ?=))?{_GAP}{_SIGN}(?:\*\*)?{_GAP}"
    rf"(?:!!\w{{1,10}} )?{_VALUE}",
)
_FORMS = (
    r"(?<![\w-])(?P<value>(?-i:eyJ)[\w-]{8,}\.[\w-]{8,}\.[\w-]*)",
    r"(?P<value>\$(?:2[aby]|apr1|argon2i?d?|[156y])\$[\w$./=,+]{20,})",
)

_PLACES = (*_BLOCKS, *_HEADERS, *_ADDRESSES, *_COMMANDS, *_PROSE, *_ASSIGNMENTS, *_FORMS)


@cache
def secret_places() -> list[re.Pattern[str]]:
    """Compiled when first needed, since the hook has no time for it."""
    return [re.compile(place, re.IGNORECASE | re.MULTILINE) for place in _PLACES]
