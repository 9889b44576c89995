"""Ranking tools against a few words, for `deferLoading`: BM25, with a name counting for more than a description."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from customtools_mcp.definitions.model import Tool

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+|[\u2e80-\ud7af]|[^\W\d_\u2e80-\ud7af]+")
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|es|e|(?<!s)s)$")
_NAME_WEIGHT = 3
_DESCRIPTION_WEIGHT = 2  # Against 1 for the parameters, which say less about what a tool is for.
_SATURATION, _LENGTH_BIAS = 1.2, 0.75
_PREFIX_WEIGHT = _SYNONYM_WEIGHT = 0.5
_NAMED_BONUS = 1.5
_MOST_QUERY_TERMS = 32
_FILLERS = {"a", "an", "the", "my", "our", "this", "that", "it", "i", "me", "is", "are", "please", "some", "all"}
_FILLERS |= {"to", "of", "for", "in", "on", "at", "by", "with", "and", "or"}
# What people type, and the words that a description is likely to use for it.
_SYNONYMS = {
    "grep": "search text",
    "ripgrep": "search text",
    "rg": "search text",
    "cat": "read file",
    "open": "read",
    "view": "read show",
    "ls": "list directory folder",
    "sed": "replace edit",
    "modify": "edit replace",
    "checkout": "switch",
    "delete": "remove",
    "remove": "delete",
}


class Index:
    def __init__(self, tools: Iterable[Tool]) -> None:
        counts = {tool.name: _counted_terms(tool) for tool in tools}
        mean_length = sum(each.total() for each in counts.values()) / max(1, len(counts))
        self._name_terms = {name: set(_terms(name)) for name in counts}
        self._weights: defaultdict[str, dict[str, float]] = defaultdict(dict)
        for name, terms in counts.items():
            damping = _SATURATION * (1 - _LENGTH_BIAS + _LENGTH_BIAS * terms.total() / mean_length)
            for term, count in terms.items():
                self._weights[term][name] = count / (count + damping)

    def search(self, query: str) -> list[str]:
        """Names, best first. An empty query matches everything."""
        if not query.strip():
            return list(self._name_terms)
        scores: defaultdict[str, float] = defaultdict(float)
        words_found: Counter[str] = Counter()
        for word in _telling_words(query):
            found = self._scores_for(word)
            words_found.update(found.keys())
            for name, score in found.items():
                scores[name] += score
        # A tool that answers to more of the words beats one that only has a word in its name.
        return sorted(scores, key=lambda name: (name != query.strip(), -scores[name] * words_found[name]))

    def _scores_for(self, word: str) -> dict[str, float]:
        wanted = _ENDING.sub("", word)
        shares = dict.fromkeys(_terms(_SYNONYMS.get(word, "")), _SYNONYM_WEIGHT)
        if len(wanted) > 2:
            shares |= {term: _PREFIX_WEIGHT for term in self._weights if term.startswith(wanted)}
        shares[wanted] = 1
        scores: defaultdict[str, float] = defaultdict(float)
        for term, share in shares.items():
            holders = self._weights.get(term, {})
            rarity = math.log(1 + (len(self._name_terms) - len(holders) + 0.5) / (len(holders) + 0.5))
            for name, weight in holders.items():
                bonus = _NAMED_BONUS if term in self._name_terms[name] else 1
                scores[name] += share * rarity * weight * bonus
        return scores


def _telling_words(query: str) -> list[str]:
    words = list(dict.fromkeys(word.lower() for word in _WORD.findall(query[:2000])))
    telling = [word for word in words if word not in _FILLERS]
    return (telling or words)[:_MOST_QUERY_TERMS]


def _counted_terms(tool: Tool) -> Counter[str]:
    prose = " ".join(filter(None, [tool.title, tool.description, tool.when_to_use]))
    terms = _terms(tool.name) * _NAME_WEIGHT + _terms(prose) * _DESCRIPTION_WEIGHT
    for name, parameter in tool.parameters.items():
        terms += _terms(f"{name} {parameter.description or ''}")
    return Counter(terms)


def _terms(text: str) -> list[str]:
    return [_ENDING.sub("", word.lower()) for word in _WORD.findall(text)]
