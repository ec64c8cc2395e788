"""The files that a piece of text names."""

import re

MOST_FILES = 12

_EXTENSIONS = (
    "c cc cfg conf cpp cs css dart env erb ex exs go gradle graphql h heex hpp hs html ini java js "
    "json jsx kt kts lock lua m md mdc mjs mod php proto ps1 py pyi rb rs rst scala scss sh sql "
    "svelte swift tf toml ts tsx txt vue xml yaml yml zig zsh"
)
_KNOWN = frozenset(_EXTENSIONS.split())
_BARE_NAMES = frozenset({"Makefile", "Dockerfile", "Justfile", "Gemfile", "Procfile", "Rakefile"})
_WORD = re.compile(r"[^\s`'\"*()<>{},;|=，。、；：（）「」]+")
_PLACE = re.compile(r"(?::L?\d{1,7}|#L\d|::\w).*")
_PATH = re.compile(r"(?:[A-Za-z]:)?[\w.~@+$/\[\]-]+")
_LIBRARY = re.compile(r"[A-Z][a-z0-9]+\.js|node\.js")
_FILLER = re.compile(r"(?i)and|or|also|see|in|at|files?:?|sources?:?|lines?|[&+和と]|L?[\d:L–-]+")


def cited_files(text: str) -> tuple[str, ...]:
    """Paths in running text, in order and without line numbers."""
    # Few words have an extension's dot or a bare name's ending, and the rest need no closer look.
    paths = (_path(word) for word in _WORD.findall(text) if "." in word or "file" in word)
    return tuple(dict.fromkeys(path for path in paths if _is_file(path)))[:MOST_FILES]


def listed_files(text: str) -> tuple[str, ...]:
    """The paths of a citation such as `a.py:12 and docs/`; none if it holds anything else."""
    paths = [_path(word) for word in _WORD.findall(text) if not _FILLER.fullmatch(word)]
    if all(_is_file(path) or _could_be_path(path) for path in paths):
        return tuple(dict.fromkeys(paths))[:MOST_FILES]
    return ()


def _path(word: str) -> str:
    path = _PLACE.sub("", word[:300]).replace("\\", "/").rstrip(".:!?]").removeprefix("./")
    return path.removeprefix("[") if "]" not in path else path


def _is_file(path: str) -> bool:
    name = path.rpartition("/")[2]
    stem, _, extension = name.rpartition(".")
    known = name in _BARE_NAMES or (
        bool(stem) and extension.lower() in _KNOWN and not extension.istitle()  # not `config.Env`
    )
    return known and bool(_PATH.fullmatch(path)) and not _LIBRARY.fullmatch(path)


def _could_be_path(path: str) -> bool:
    """Weaker evidence, enough where a citation is expected: a folder or a dot file."""
    shaped = re.search(r"^\.[a-z]|/$|/.*[./]|^(?:src|lib|tests?|docs?|apps?|packages|pkg)/", path)
    return bool(shaped and _PATH.fullmatch(path))
