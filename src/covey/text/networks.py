"""Two ways to run a model. Each turns token ids into one state for each token."""

import json
import math
import os
import threading
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Ids = NDArray[np.int64]
States = NDArray[np.float32]


class OnnxNetwork:
    """A model in an ONNX file, run on one thread."""

    _AT_ONCE = 2
    """Each text in progress takes up to 16 MB, which onnxruntime then keeps for the next."""

    def __init__(self, path: Path) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # an import must leave the other cores to the briefs
        options.enable_mem_pattern = False  # or it keeps a plan for each length of text
        options.log_severity_level = 4
        self._session = onnxruntime.InferenceSession(
            str(path), options, providers=["CPUExecutionProvider"]
        )
        self._turns = threading.Semaphore(self._AT_ONCE)

    def __call__(self, ids: Ids) -> States:
        """One text at a time: in a batch, a quantized model's answer depends on the others."""
        batch = ids[None]
        inputs = {
            "input_ids": batch,
            "attention_mask": np.ones_like(batch),
            "token_type_ids": np.zeros_like(batch),
        }
        with self._turns:
            states: States = self._session.run(None, inputs)[0][0]
        return states


class BertNetwork:
    """BERT from a safetensors file, which the libraries that run one would need torch for."""

    _HEAD_SIZE = 32

    def __init__(self, path: Path) -> None:
        # Mapped, since most of the file is a table of words, and few of its rows are ever read.
        data = np.asarray(np.memmap(path, mode="r"))
        body = 8 + int.from_bytes(data[:8].tobytes(), "little")
        self._weights: dict[str, States] = {
            name: data[body:][slice(*entry["data_offsets"])].view("<f4").reshape(entry["shape"])
            for name, entry in json.loads(data[8:body].tobytes()).items()
            if entry.get("dtype") == "F32"
        }
        self._layers = sum(name.endswith("self.query.weight") for name in self._weights)

    def __call__(self, ids: Ids) -> States:
        states = self._normalize(
            "embeddings",
            self._weights["embeddings.word_embeddings.weight"][ids]
            + self._weights["embeddings.position_embeddings.weight"][: len(ids)]
            + self._weights["embeddings.token_type_embeddings.weight"][0],
        )
        for layer in (f"encoder.layer.{number}" for number in range(self._layers)):
            attended = self._attend(f"{layer}.attention.self", states)
            states = self._add(f"{layer}.attention.output", states, attended)
            wide = _gelu(self._dense(f"{layer}.intermediate.dense", states))
            states = self._add(f"{layer}.output", states, wide)
        return states

    def _attend(self, name: str, states: States) -> States:
        query, key, value = (
            self._dense(f"{name}.{role}", states)
            .reshape(len(states), -1, self._HEAD_SIZE)
            .swapaxes(0, 1)
            for role in ("query", "key", "value")
        )
        scores = query @ key.swapaxes(1, 2) / math.sqrt(self._HEAD_SIZE)
        shares = np.exp(scores - scores.max(axis=-1, keepdims=True))
        mixed: States = shares @ value / shares.sum(axis=-1, keepdims=True)
        return mixed.swapaxes(0, 1).reshape(states.shape)

    def _add(self, name: str, states: States, update: States) -> States:
        return self._normalize(name, states + self._dense(f"{name}.dense", update))

    def _dense(self, name: str, states: States) -> States:
        return states @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]

    def _normalize(self, name: str, states: States) -> States:
        centred = states - states.mean(axis=-1, keepdims=True)
        scaled: States = centred / np.sqrt(centred.var(axis=-1, keepdims=True) + 1e-12)
        scaled *= self._weights[f"{name}.LayerNorm.weight"]
        return scaled + self._weights[f"{name}.LayerNorm.bias"]


def _gelu(x: States) -> States:
    activated: States = 0.5 * x * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x * x * x)))
    return activated
