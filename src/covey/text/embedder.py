"""What each term of a text means there, as a vector."""

import logging
import re
import threading
from bisect import bisect_left, bisect_right
from collections import defaultdict
from pathlib import Path
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from covey.text.models import TOKENIZER, find_model, model_folder
from covey.text.networks import BertNetwork, OnnxNetwork, States
from covey.text.words import spans, spelled_out

log = logging.getLogger(__name__)

DIMENSIONS = 384
Vectors = NDArray[np.int8]
"""Small whole numbers, so that a dot product is exact in whatever order it is summed."""

_MAX_TOKENS = 256
_MAX_CHARS = 3000  # only spares the tokenizer text that would be cut anyway
_LATIN = re.compile("[\x00-\u024f]+")


class Embedder:
    """A loaded model and its tokenizer. Safe to share between threads."""

    def __init__(self, name: str, folder: Path) -> None:
        from tokenizers import Tokenizer

        model = find_model(name)
        self.name = name
        self._latin_only = model.latin_only
        self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MAX_TOKENS)
        network = OnnxNetwork if model.weights.endswith(".onnx") else BertNetwork
        self._network = network(folder / model.weights)

    def embed(self, text: str) -> dict[str, States]:
        """A vector for each term that the model could read: none, for a script it does not know."""
        text = spelled_out(text[:_MAX_CHARS]).encode("utf-8", "replace").decode("utf-8")
        found = list(spans(text))
        known = [span for span in found if not self._latin_only or _LATIN.fullmatch(span[0])]
        if len(known) * 2 <= len(found):
            return {}
        encoding = self._tokenizer.encode(text)
        states = self._network(np.array(encoding.ids, np.int64))[1:-1]  # less the two markers
        starts, ends = ([offset[side] for offset in encoding.offsets[1:-1]] for side in (0, 1))
        tokens: dict[str, list[int]] = defaultdict(list)
        for term, start, end in known:
            tokens[term] += range(bisect_right(ends, start), bisect_left(starts, end))
        return {
            term: states[at].sum(axis=0) / len(at) if len(at) > 1 else states[at[0]]
            for term, at in tokens.items()
            if at
        }


_loading = threading.Lock()
_loaded: WeakValueDictionary[Path, Embedder] = WeakValueDictionary()
_damaged: dict[Path, float] = {}


def load_embedder(name: str) -> Embedder | None:
    """The model, if its files are here and sound. All who hold on to it share one copy."""
    if (folder := model_folder(name)) is None:
        return None
    with _loading:
        if embedder := _loaded.get(folder):
            return embedder
        changed = max(file.lstat().st_mtime for file in folder.rglob("*"))
        if _damaged.get(folder) != changed:
            try:
                embedder = _loaded[folder] = Embedder(name, folder)
            except Exception:  # a damaged file raises whatever its reader pleases
                log.exception("The model is damaged. Delete %s and run `covey init`.", folder)
                _damaged[folder] = changed
        return embedder


def quantized(vectors: NDArray[np.floating]) -> Vectors:
    """All on one scale, so that their lengths can still be compared."""
    whole: Vectors = np.rint(vectors * (127 / np.abs(vectors).max(initial=1e-9))).astype(np.int8)
    return whole
