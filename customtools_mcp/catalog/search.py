"""Ranking tools against a few words, for `deferLoading`: BM25, with a name counting for more than a description."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from customtools_mcp.definitions.model import Tool

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+|[\u2e80-\ud7af]|[^\W\d_\u2e80-\ud7af]+")
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|es|e|(?<!s)s)$")
_NAME_WEIGHT = 3
_SATURATION, _LENGTH_BIAS = 1.2, 0.75
_PREFIX_WEIGHT = 0.5
_MOST_QUERY_TERMS = 32


class Index:
    def __init__(self, tools: Iterable[Tool]) -> None:
        counts = {tool.name: Counter(_terms(tool.name) * _NAME_WEIGHT + _terms(_prose(tool))) for tool in tools}
        mean_length = sum(each.total() for each in counts.values()) / max(1, len(counts))
        self._names = list(counts)
        self._weights: defaultdict[str, dict[str, float]] = defaultdict(dict)
        for name, terms in counts.items():
            damping = _SATURATION * (1 - _LENGTH_BIAS + _LENGTH_BIAS * terms.total() / mean_length)
            for term, count in terms.items():
                self._weights[term][name] = count / (count + damping)

    def search(self, query: str) -> list[str]:
        """Names, best first. An empty query matches everything."""
        if not query.strip():
            return self._names
        scores: defaultdict[str, float] = defaultdict(float)
        for wanted in list(dict.fromkeys(_terms(query[:2000])))[:_MOST_QUERY_TERMS]:
            longer = [term for term in self._weights if len(wanted) > 2 and term.startswith(wanted) and term != wanted]
            for term, share in [(wanted, 1.0), *((term, _PREFIX_WEIGHT) for term in longer)]:
                holders = self._weights.get(term, {})
                rarity = math.log(1 + (len(self._names) - len(holders) + 0.5) / (len(holders) + 0.5))
                for name, weight in holders.items():
                    scores[name] += share * rarity * weight
        return sorted(scores, key=lambda name: (name != query.strip(), -scores[name]))


def _prose(tool: Tool) -> str:
    parameters = (f"{name} {parameter.description or ''}" for name, parameter in tool.parameters.items())
    return " ".join(filter(None, [tool.title, tool.description, tool.when_to_use, *parameters]))


def _terms(text: str) -> list[str]:
    return [_ENDING.sub("", word.lower()) for word in _WORD.findall(text)]
