"""Tell keys from settings, and take secrets out of text. Supervisors use it, so it stays small.

A key is never compared on resume, so `is_key` is strict: a setting that passed for one could
change unseen. Output is only read, so `hide_likely_keys` errs the other way.
"""

import json
import re
from collections.abc import Mapping, Sequence
from itertools import groupby
lazy from urllib.parse import quote

HIDDEN = "***"

_NAME_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_PLACE = r"( (file|path|dir|server|host))"
# These match a name's words, with spaces between them.
_SURE_NAME = re.compile(
    r"(secret|passw(or)?d|passphrase|credentials?|(api|access|private|secret|licen[cs]e) ?(key|id)"
    r"|(api|access|auth) ?token|\w pwd|\b(db|user|admin|proxy|smtp|ftp) pass|activation code)"
    rf"( (value|string))?{_PLACE}?$"
)
_LIKELY_NAME = re.compile(rf"(\b(token|lic)|licen[cs]e)( (value|string|code|number))?{_PLACE}?$")
_POSSIBLE_NAME = re.compile(r"\b(key|pass|auth|authorization|bearer|pat|serial|uuid|cookie)$")
_PLAIN = re.compile(r"|[-+]?\d{1,3}(\.\d{1,3})?|true|false|yes|no|on|off", re.IGNORECASE)
_KNOWN_FORMS = re.compile(
    r"(?<=://)[^\s/:@]{1,200}:[^\s/@]{1,200}(?=@)"  # a URL's user and password
    r"|\b(?:sk-|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|hf_|AKIA|eyJ)(?=[\w.-]*\d)[\w.-]{16,}"
    r"|-----BEGIN [A-Z ]*PRIVATE KEY-----[\s\S]*?(?:-----END [A-Z ]*-----|\Z)"
)
_LABELLED = re.compile(
    r"(?<![\w-])(?P<name>[\w-]{1,60})"
    r"(?P<gap>[\"']?(?: is| was)?[ \t]{0,4}[=: \t][ \t]{0,4}[\"'`<(\[]?)"
    r"(?=(?P<value>[\w+/=~.@!#%^*-]{1,4000}))"
)
_PIECE = re.compile(r"[^\s\"'=,;:&@]+")
_LONG_WORD = re.compile(r"(?<![\w/.+-])[A-Za-z0-9_+-]{16,}(?![\w/+-]|\.\w)")  # and no file's name


def is_key(name: str, value: str) -> bool:
    """Whether a variable only grants access, so that another value gives the same runs."""
    words = _words(name)
    if is_plain(value):
        return False
    if _SURE_NAME.search(words) or _KNOWN_FORMS.fullmatch(value):
        return True
    if _LIKELY_NAME.search(words):  # but `token` may be `word`, and `MAX_TOKEN` be 4096
        is_a_word = value.isalpha() and len(value) < 12 and name.islower()
        return not (is_a_word or (value.isdigit() and len(value) < 6))
    is_random = _changes_of_kind(value) >= 3 or re.fullmatch(r"\w{4,}(-\w{4,}){2,}", value)
    return bool(
        _POSSIBLE_NAME.search(words) and is_random and not re.search(r"/|\.\w{1,4}$", value)
    )


def is_plain(value: str) -> bool:
    """A switch or a small number, which is no secret and cannot be told from any other."""
    return bool(_PLAIN.fullmatch(value))


def names_a_key(name: str) -> bool:
    """Whether the name alone suggests one."""
    words = _words(name)
    return any(each.search(words) for each in (_SURE_NAME, _LIKELY_NAME, _POSSIBLE_NAME))


def could_be_key(word: str) -> bool:
    """Long enough, of letters and digits, and no path."""
    is_path = word.startswith(("/", "./", "../", "~/"))
    return len(word) >= 8 and _changes_of_kind(word) > 0 and not is_path


def hide_keys(text: str, is_output: bool = False) -> str:
    """Without the keys that a label or their form gives away, such as `--token=a1b2c3d4`."""
    text = _KNOWN_FORMS.sub(HIDDEN, text)
    kept, end = [], 0
    for match in _LABELLED.finditer(text):
        name, value = match["name"], match["value"]
        is_assigned = bool(set(match["gap"]) & {"=", ":"}) or name.startswith("-")
        is_place = value.startswith("-") or re.search(f"{_PLACE}$", _words(name))
        is_likely = is_output and could_be_key(value) and names_a_key(name)
        if match.end() >= end and (
            is_likely or (is_assigned and not is_place and is_key(name, value))
        ):
            kept += [text[end : match.end()], HIDDEN]
            end = match.end() + len(value)
    return "".join(kept) + text[end:]


def hide_keys_in_words(words: Sequence[str]) -> list[str]:
    """The same for a command, where the label may be the word before."""
    return [
        hide_keys(f"{before} {word}").removeprefix(f"{hide_keys(before)} ")
        for before, word in zip(["", *words], words, strict=False)
    ]


def hide_option(name: str, value: str) -> str:
    """The same for a value whose label is its name."""
    is_place = re.search(f"{_PLACE}$", _words(name))
    return HIDDEN if is_key(name, value) and not is_place else hide_keys(value)


def hide_likely_keys(text: str) -> str:
    """Also without long random words: a solver may print a key that it read from anywhere."""
    text = hide_keys(text, is_output=True)
    return _LONG_WORD.sub(lambda word: HIDDEN if _changes_of_kind(word[0]) > 5 else word[0], text)


def hide_values(text: str, variables: Mapping[str, str]) -> str:
    """With `${NAME}` for each variable's value, and for its longer parts, however escaped."""
    names: dict[str, str] = {}
    for name, value in variables.items():
        pieces = [piece for piece in _PIECE.findall(value) if len(piece) >= 8]
        for part in map(str.strip, [*pieces, *value.splitlines(), value]):
            if len(part) > 2 and not is_plain(part):
                spellings = part, quote(part, safe=""), json.dumps(part)[1:-1]
                names |= dict.fromkeys(spellings, f"${{{name}}}")
    if not names:
        return text
    # A short value may be part of any word, so it counts only on its own.
    patterns = [
        re.escape(part) if len(part) >= 8 else rf"(?<!\w){re.escape(part)}(?!\w)"
        for part in sorted(names, key=len, reverse=True)
    ]
    return re.sub("|".join(patterns), lambda match: names[match[0]], text)


def _words(name: str) -> str:
    return " ".join(_NAME_WORD.findall(name)).lower()


def _changes_of_kind(word: str) -> int:
    """Between letters and digits. Names and numbers have few, and random text has many."""
    return len(list(groupby(map(str.isdigit, filter(str.isalnum, word))))) - 1
