"""Fits, writes and cross-validates the weights of `rte.documents.claims.detection`."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

import rte
from benchmarks.timing import Row, load_test_pairs
from rte.documents.claims import detection
from rte.documents.claims.detection import Form, Role, Weights
from rte.documents.claims.detection_features import extract_features
from rte.nlp.dependency_tree import Node
from rte.nlp.parsing import parse_texts
from rte.resources import cache_directory

_FOLD_COUNT = 5
_MIN_ABSOLUTE_COEFFICIENT = 0.05


class _Example(NamedTuple):
    tree: Node
    form: Form
    role: Role
    features: Counter[str]


def _parse_examples(labelled_texts: Sequence[Sequence[str]], form: Form) -> list[_Example]:
    roles = {detection.normalize_for_parser(text, form): Role(label) for label, text in labelled_texts}
    trees = {text: sentences[0].tree for text, sentences in parse_texts(list(roles)).items()}
    return [_Example(tree, form, roles[text], extract_features(tree, form)) for text, tree in trees.items()]


def _read_examples(form: Form) -> list[_Example]:
    path = cache_directory.get_bundled_path(f"data/claim_detection/{form}s.tsv")
    return _parse_examples([line.split("\t") for line in path.read_text(encoding="utf-8").splitlines()], form)


def _fit_coefficients(examples: Sequence[_Example], positive_roles: Sequence[Role]) -> dict[str, float]:
    frequencies = Counter(name for example in examples for name in example.features)
    vectors = [
        {name: value for name, value in example.features.items() if frequencies[name] > 1} for example in examples
    ]
    vectorizer, labels = DictVectorizer(), [example.role in positive_roles for example in examples]
    model = LogisticRegression(fit_intercept=False, max_iter=1000).fit(vectorizer.fit_transform(vectors), labels)
    coefficients = zip(vectorizer.feature_names_, model.coef_[0].tolist(), strict=True)
    return {name: round(value, 2) for name, value in coefficients if abs(value) >= _MIN_ABSOLUTE_COEFFICIENT}


def _fit_weights(examples: Sequence[_Example]) -> Weights:
    ancestors = [example for example in examples if example.form in detection.ANCESTOR_FORMS]
    return {
        Role.CLAIM: _fit_coefficients(examples, [Role.CLAIM]),
        # A claim that the first regression misses must count as context, so that it is checked with its items.
        Role.CONTEXT: _fit_coefficients(ancestors, [Role.CLAIM, Role.CONTEXT]),
    }


def run_benchmark() -> Iterator[Row]:
    examples = [*_read_examples(form) for form in Form]
    news_texts = [*(pair.text, pair.hypothesis) for pair in rte.read_pairs("rte3-dev")]
    news_examples = _parse_examples([(Role.CLAIM, text) for text in news_texts], Form.SENTENCE)
    predictions: defaultdict[str, Counter[Role]] = defaultdict(Counter)
    for fold in range(_FOLD_COUNT):
        training_examples = [example for index, example in enumerate(examples) if index % _FOLD_COUNT != fold]
        weights = _fit_weights(news_examples + training_examples)
        for tree, form, role, _ in examples[fold::_FOLD_COUNT]:
            predictions[f"{form}: {role}"][detection.predict_role(tree, form, weights)] += 1

    weights = _fit_weights(news_examples + examples)
    weights_path = cache_directory.get_bundled_path(detection.WEIGHTS_FILE)
    weights_path.write_text(json.dumps(weights, indent=0) + "\n", encoding="utf-8")
    for example in _parse_examples([(Role.CLAIM, pair.hypothesis) for pair in load_test_pairs()], Form.SENTENCE):
        predictions["RTE-3 test hypotheses"][detection.predict_role(example.tree, example.form, weights)] += 1
    for name, counts in sorted(predictions.items()):
        yield {"examples": name, "count": counts.total(), **{role: counts[role] / counts.total() for role in Role}}
