"""Grammar-constrained beam search over a decoder, and the scoring of given transcripts."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from earsight.speech.grammar import plain

Cache = dict[str, NDArray[Any]]

_TOP_K = 100
_WIDEST_BEAM = 7
"""Beam pruning: a prefix that trails the best by more than this seldom catches up."""
_CHUNK = re.compile(r" ?[^\W\d_]+| ?\d+|'[a-z]+|.")


class Vocabulary:
    """The text of each token. A whole tokenizer would cost far more memory than this table."""

    def __init__(self, path: Path, end: int) -> None:
        self.pieces: list[str] = json.loads(path.read_bytes())
        self._tokens = {piece: token for token, piece in enumerate(self.pieces)}
        self.end = end
        self.endings = [end, *(self._tokens[mark] for mark in ".?!")]

    def tokens(self, text: str) -> list[int]:
        return [token for chunk in _CHUNK.findall(" " + text) for token in self._spelt(chunk)]

    def _spelt(self, chunk: str) -> list[int]:
        """Byte-pair encoding: of two neighbours that make a token, the commonest join first."""
        tokens = self._tokens
        parts = [chunk] if chunk in tokens else list(chunk)
        while joins := [
            (tokens[a + b], at) for at, (a, b) in enumerate(pairwise(parts)) if a + b in tokens
        ]:
            _, at = min(joins)
            parts[at : at + 2] = [parts[at] + parts[at + 1]]
        return [tokens[part] for part in parts if part in tokens]


class DecoderStep(NamedTuple):
    row: int
    """Which of the last step's sentences it continues."""
    token: int


class Sentence(NamedTuple):
    text: str
    log_probability: float


@dataclass(frozen=True)
class BeamSearch:
    """One model's decoder state for one utterance, before the first token."""

    vocabulary: Vocabulary
    log_probs: NDArray[Any]
    """The log-probability of each first token."""
    past: Cache
    advance: Callable[[Sequence[DecoderStep], Cache], NDArray[Any]]
    """Gives the log-probabilities after each step, and updates the key-value cache."""

    def search(
        self, allows: Callable[[str, bool], bool], beams: int, steps: int, floor: float, gap: float
    ) -> list[Sentence]:
        """The likeliest sentences that are allowed all the way, best first.

        Each is above `floor`, and is given up once it trails a whole one by `gap`.
        """
        live, ended = [Sentence("", 0)], []
        log_probs, past, pieces = self.log_probs, dict(self.past), self.vocabulary.pieces
        for _ in range(steps):
            tokens = np.argpartition(-log_probs, _TOP_K)[:, :_TOP_K]
            choices = [
                (
                    prefix.log_probability + float(log_probs[row, token]),
                    DecoderStep(row, int(token)),
                )
                for row, prefix in enumerate(live)
                for token in tokens[row]
            ]
            # Keyed by words, so that no beam is spent on a comma.
            kept: dict[str, tuple[Sentence, DecoderStep]] = {}
            least = floor
            for total, step in sorted(choices, reverse=True):
                if total <= max(floor, least) or len(kept) == beams:
                    break
                text = live[step.row].text + pieces[step.token]
                words = plain(text)
                if step.token == self.vocabulary.end and allows(words, True):
                    ended.append(Sentence(text.strip(), total))
                    floor = max(floor, total - gap)
                elif pieces[step.token] and words not in kept and allows(words, False):
                    kept[words] = Sentence(text, total), step
                    least = max(least, total - _WIDEST_BEAM)
            if not kept:
                break
            live = [sentence for sentence, _ in kept.values()]
            log_probs = self.advance([step for _, step in kept.values()], past)
        return sorted(ended, key=lambda sentence: -sentence.log_probability)

    def log_probabilities(self, texts: Sequence[str]) -> list[float]:
        """Of each text by teacher forcing, with the final punctuation that the model prefers."""
        words = self.vocabulary
        remaining = [[*words.tokens(text), words.end] for text in texts]
        totals, rows = [0.0] * len(texts), dict.fromkeys(range(len(texts)), 0)
        unclosed = set(rows)
        log_probs, past = self.log_probs, dict(self.past)
        while True:
            steps: dict[DecoderStep, int] = {}  # texts that begin alike share a row
            for index, row in list(rows.items()):
                if remaining[index] == [words.end] and index in unclosed:
                    unclosed.remove(index)
                    remaining[index].insert(
                        0, words.endings[log_probs[row, words.endings].argmax()]
                    )
                token = remaining[index].pop(0)
                totals[index] += float(log_probs[row, token])
                if token == words.end:
                    del rows[index]
                else:
                    rows[index] = steps.setdefault(DecoderStep(row, token), len(steps))
            if not steps:
                return totals
            log_probs = self.advance(list(steps), past)
