"""The lexical system's run time, compared with a naive implementation and with spaCy's tokenizer and entity tagger."""

import warnings
from collections.abc import Iterator
from typing import Any

import nltk
from nltk.corpus.reader import WordNetCorpusReader

import rte
from benchmarks.timing import Row, format_ratio, load_test_pairs, measure_seconds
from rte.nlp import spacy_pipeline
from rte.resources import corpora


class _EnglishWordNet(WordNetCorpusReader):
    def map_wn(self, version: str = "wordnet") -> None:
        """Skip the mapping between WordNet versions, which only other languages need."""


def _load_nltk_wordnet() -> WordNetCorpusReader:
    directory = corpora.ensure_corpus("wordnet")
    nltk.data.path.append(str(directory.parent))  # NLTK reads only files under its data path
    with warnings.catch_warnings(action="ignore"):
        return _EnglishWordNet(str(directory), None)


def _collect_bigrams(words: list[str], distance: int) -> set[tuple[str, str]]:
    return set(zip(words, words[distance:], strict=False))


def _compute_baseline_scores(nlp: Any, wordnet: Any, pair: rte.Pair) -> list[float]:
    """Score a pair with the full spaCy pipeline and uncached WordNet calls. Omitting the LCS favours this baseline."""
    text_doc, hypothesis_doc = nlp(pair.text), nlp(pair.hypothesis)
    text, hypothesis = (
        [token.lower_ for token in doc if not token.is_punct and token.lower_ not in ("a", "an", "the")]
        for doc in (text_doc, hypothesis_doc)
    )
    synsets = {*wordnet.synsets(word) for word in text}
    stems = {wordnet.morphy(word) or word for word in text}
    return [
        sum(word in text or not synsets.isdisjoint(wordnet.synsets(word)) for word in hypothesis),
        sum((wordnet.morphy(word) or word) in stems for word in hypothesis),
        *(len(_collect_bigrams(hypothesis, distance) & _collect_bigrams(text, distance)) for distance in (1, 2)),
        sum(entity.text in pair.text for entity in hypothesis_doc.ents),
    ]


def run_benchmark() -> Iterator[Row]:
    nlp, wordnet, pairs = spacy_pipeline.load_model(), _load_nltk_wordnet(), load_test_pairs()
    rte.evaluate(pairs[:2])  # warm-up
    seconds = measure_seconds(lambda: rte.evaluate(pairs))  # runs first, so the baselines get spaCy's warm caches
    baseline_seconds = measure_seconds(lambda: [_compute_baseline_scores(nlp, wordnet, pair) for pair in pairs])
    texts = [*(pair.text, pair.hypothesis) for pair in pairs]
    disabled_components = [name for name in nlp.pipe_names if name != "ner"]
    tagging_seconds = measure_seconds(lambda: list(nlp.pipe(texts, disable=disabled_components)))
    yield format_ratio("Lexical, 800 pairs, against the plain recipe", seconds, baseline_seconds, is_speedup=True)
    yield format_ratio("Lexical, against tokenizing and tagging both sides", seconds, tagging_seconds)
