"""Finding a skill or a tool by words, when there are too many for the prompt."""

import math
import re
from collections.abc import Mapping

_STEM = 5
"""Letters compared, so that "translating" finds "translate"."""


def best_matches(query: str, descriptions: Mapping[str, str], limit: int) -> list[str]:
    """Names, best first. A rare word counts for more, and a word of the name counts double."""
    scores = dict.fromkeys(descriptions, 0.0)
    stems = {name: (_stems(name), _stems(text)) for name, text in descriptions.items()}
    for stem in _stems(query[:500]):
        hits = {name: 2 * (stem in a) + (stem in b) for name, (a, b) in stems.items()}
        rarity = math.log(1 + len(hits) / (sum(map(bool, hits.values())) or 1))
        for name, weight in hits.items():
            scores[name] += weight * rarity
    return sorted(filter(scores.get, scores), key=lambda name: -scores[name])[:limit]


def _stems(text: str) -> set[str]:
    return {word.removesuffix("s")[:_STEM] for word in re.findall(r"[^\W_]+", text.casefold())}
