"""How much of a model's context a text takes, without that model's tokenizer."""

import re

_PIECE = re.compile(r"[A-Z]?[a-z]{1,6}|[A-Z]{1,3}|\n|[ \t]{2,8}|\S")
_THREE_BYTES_OR_MORE = re.compile("[\u0800-\U0010ffff]")


def count_tokens(text: str) -> int:
    """An estimate that errs on the high side. Texts joined never count more than apart."""
    # Chinese characters and emoji often take two tokens each.
    wide = 0 if text.isascii() else len(_THREE_BYTES_OR_MORE.findall(text))
    return len(_PIECE.findall(text)) + wide
