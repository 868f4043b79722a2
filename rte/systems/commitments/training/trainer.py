"""Trains and cross-validates a commitment model."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn.metrics import average_precision_score
from sklearn.model_selection import GroupKFold

from rte.core import progress
from rte.core.errors import InputError
from rte.core.file_io import PathLike
from rte.core.pair import THREE_WAY_LABELS, Pair
from rte.documents.loading import list_files, read_documents, require_text
from rte.nlp.normalization import extract_alphanumerics
from rte.nlp.propositions.paraphrases import ParaphraseTable
from rte.systems.base import CONFIDENCE
from rte.systems.commitments.model import Classifier, CommitmentModel, FloatArray, hash_pair, load_default_model
from rte.systems.commitments.pipeline import align_pairs, build_candidate_features
from rte.systems.commitments.training import augmentation
from rte.systems.commitments.training.corpus import extract_distinct_sentences, load_news_documents
from rte.systems.commitments.training.fitting import MAX_RANK_GRID, TrainingCases, fit_classifier
from rte.systems.commitments.training.paraphrase_mining import Teacher, find_pattern_instances, mine_paraphrases
from rte.systems.thresholding import decide_three_way

_FOLD_COUNT = 5
_MIN_PAIRS = 20
_CONTRADICTION_LABELS: dict[str | None, float] = {"contradiction": 1, "unknown": 0}


def train_model(
    pairs: Sequence[Pair], *, corpus: PathLike | None, generated_pair_count: int, command: str, teacher: Teacher | None
) -> CommitmentModel:
    """Mine paraphrases, generate extra pairs, and fit a model.

    Args:
        pairs: The training data. Unlabelled and duplicate pairs are dropped.
        corpus: A file or directory of unlabelled text, or "news" for NLTK's. None keeps the bundled paraphrases and
            generates pairs from the news corpus.
        generated_pair_count: The approximate number of pairs to generate.
        command: Recorded in the model's `about`.
        teacher: Filters the mined paraphrases. None uses WordNet instead.

    Returns:
        The model, with its cross-validated metrics in `about`.

    Raises:
        InputError: `pairs` are too few or too connected to cross-validate, `corpus` is unreadable, or there is a
            `teacher` but no `corpus`.
        ResourceError: A corpus or a model cannot be downloaded.
    """
    if teacher and corpus is None:
        raise InputError("teacher requires a corpus to mine for paraphrases, got none. Name one, such as news.")
    pairs = deduplicate_labelled_pairs(pairs)
    assign_grouped_folds(pairs)  # validate before the slow mining step
    sentences = _load_corpus_sentences(corpus) if generated_pair_count or corpus is not None else []
    if corpus is None:
        paraphrases = load_default_model().paraphrases
    else:
        paraphrases = mine_paraphrases(find_pattern_instances(sentences), teacher)
    with progress.track_task("Generating training pairs", is_one_off=True):
        generated_pairs = augmentation.generate_synthetic_pairs(sentences, generated_pair_count)
    cases = build_training_cases(pairs, generated_pairs, paraphrases)
    return fit_model(pairs, cases, paraphrases, {"command": command})


def _load_corpus_sentences(corpus: PathLike | None) -> list[str]:
    if corpus in (None, "news"):
        return extract_distinct_sentences(load_news_documents())
    texts, errors, _ = require_text(read_documents(list_files(str(corpus))), str(corpus))
    if errors:
        raise InputError(f"The corpus {corpus} has an unreadable file. {errors[0]}")
    return extract_distinct_sentences(texts.values())


def deduplicate_labelled_pairs(pairs: Sequence[Pair]) -> list[Pair]:
    """Drop unlabelled and duplicate pairs.

    Args:
        pairs: Compared by `hash_pair`.

    Returns:
        The first copy of each pair. If it has no three-way label, it takes that of a copy with the same label.

    Raises:
        InputError: Fewer than 20 pairs remain, or they all have the same label.
    """
    by_hash: dict[str, Pair] = {}
    for pair in pairs:
        if pair.label is not None:
            first_copy = by_hash.setdefault(pair_hash := hash_pair(pair), pair)
            if first_copy.three_way is None and first_copy.label == pair.label:
                by_hash[pair_hash] = replace(first_copy, three_way=pair.three_way)
    label_count = len({pair.label for pair in by_hash.values()})
    if len(by_hash) < _MIN_PAIRS or label_count < 2:
        requirement = f"Training needs at least {_MIN_PAIRS} distinct labelled pairs, with both labels among them"
        raise InputError(f"{requirement}, got {len(by_hash):,} pair(s) with {label_count} label(s).")
    return list(by_hash.values())


def assign_grouped_folds(pairs: Sequence[Pair]) -> NDArray[np.int_]:
    """Assign cross-validation folds deterministically.

    Args:
        pairs: Those that share a text or a hypothesis, even transitively, get the same fold.

    Returns:
        The fold index of each pair.

    Raises:
        InputError: There are fewer independent groups of pairs than folds.
    """
    node_ids: dict[str, int] = {}
    strings = (extract_alphanumerics(side) for pair in pairs for side in (pair.text, pair.hypothesis))
    edges = np.array([node_ids.setdefault(string, len(node_ids)) for string in strings]).reshape(-1, 2)
    graph = coo_array((np.ones(len(pairs)), tuple(edges.T)), shape=(len(node_ids), len(node_ids)))
    group_count, node_groups = connected_components(graph, directed=False)
    if group_count < _FOLD_COUNT:
        requirement = f"Training needs at least {_FOLD_COUNT} groups of pairs that share no text or hypothesis"
        raise InputError(f"{requirement}, one for each fold, got {group_count}.")
    groups, folds = node_groups[edges[:, 0]], np.empty(len(pairs), int)
    splitter = GroupKFold(_FOLD_COUNT, shuffle=True, random_state=0)
    for fold, (_, test_indexes) in enumerate(splitter.split(groups, groups=groups)):
        folds[test_indexes] = fold
    return folds


def build_training_cases(
    pairs: Sequence[Pair],
    generated_pairs: Sequence[Pair],
    paraphrases: ParaphraseTable,
    *,
    disabled_stage: str | None = None,
) -> TrainingCases:
    """Compute the features of every candidate that selection could keep.

    Args:
        pairs: The real labelled pairs.
        generated_pairs: Pairs from `augmentation.generate_synthetic_pairs`, which belong to no fold.
        paraphrases: Applied to each text.
        disabled_stage: A stage to ablate, or None.

    Returns:
        The cases of `pairs`, followed by those of `generated_pairs`.

    Raises:
        InputError: `pairs` cannot be split into folds.
    """
    all_pairs = [*pairs, *generated_pairs]
    matrices, pair_ids, is_best, ranks, rule_chains = [], [], [], [], []
    with progress.track_task(f"Aligning {len(all_pairs):,} pairs", len(all_pairs)) as advance:
        for pair_id, alignment in enumerate(align_pairs(all_pairs, paraphrases, disabled_stage=disabled_stage)):
            candidates, matrix = build_candidate_features(alignment, max(MAX_RANK_GRID))
            matrices.append(matrix)
            best_text_indexes = alignment.scores.argmax(axis=1)
            for candidate in candidates:
                pair_ids.append(pair_id)
                is_best.append(candidate.text_index == best_text_indexes[candidate.hypothesis_index])
                ranks.append(candidate.rank)
                rule_chains.append(candidate.text_commitment.rules)
            advance(1)
    return TrainingCases(
        features=np.concatenate(matrices),
        pair_ids=np.array(pair_ids),
        commitment_ids=np.cumsum(is_best) - 1,  # each commitment's candidates start with its best
        ranks=np.where(is_best, 1, ranks),  # selection keeps the best at any rank
        rule_chains=rule_chains,
        is_entailed=np.array([pair.label == "entailment" for pair in all_pairs]),
        contradiction_labels=np.array([_CONTRADICTION_LABELS.get(pair.three_way, np.nan) for pair in all_pairs]),
        is_generated=np.arange(len(all_pairs)) >= len(pairs),
        folds=np.append(assign_grouped_folds(pairs), np.full(len(generated_pairs), -1)),
    )


def fit_model(
    pairs: Sequence[Pair], cases: TrainingCases, paraphrases: ParaphraseTable, metadata: dict[str, Any]
) -> CommitmentModel:
    """Fit one classifier on all cases, and one more without each fold.

    Args:
        pairs: The real labelled pairs.
        cases: The result of `build_training_cases` for `pairs`.
        paraphrases: Stored in the model.
        metadata: Stored in the model's `about`, with the data sizes and the cross-validated metrics.

    Returns:
        The trained model.
    """
    classifier = fit_classifier(cases, np.ones_like(cases.is_entailed))
    held_out = [fit_classifier(cases, cases.folds != fold) for fold in range(_FOLD_COUNT)]
    entailment, contradiction = _predict_out_of_fold(cases, held_out)
    gold, predicted = cases.is_entailed[~cases.is_generated], entailment >= CONFIDENCE.cutoff
    three_way = zip(decide_three_way(predicted, entailment, contradiction), pairs, strict=True)
    is_correct = [THREE_WAY_LABELS[label_id] == pair.three_way for label_id, pair in three_way if pair.three_way]
    metadata = metadata | {
        "system": "commitments",
        "pairs": len(pairs),
        "generated_pairs": int(cases.is_generated.sum()),
        "paraphrase_patterns": len(paraphrases),
        "n": classifier.n,
        "cross_validated_accuracy": float((predicted == gold).mean()),
        "cross_validated_accuracy_three_way": float(np.mean(is_correct)) if is_correct else None,
        "cross_validated_average_precision": float(average_precision_score(gold, entailment)),
    }
    folds = [" ".join(map(hash_pair, compress(pairs, cases.folds == fold))) for fold in range(_FOLD_COUNT)]
    table = {pattern: list(targets) for pattern, targets in paraphrases.items()}
    return CommitmentModel(about=metadata, classifier=classifier, paraphrases=table, held_out=held_out, folds=folds)


def _predict_out_of_fold(cases: TrainingCases, held_out: Sequence[Classifier]) -> tuple[FloatArray, FloatArray]:
    """Return each real pair's probabilities of entailment and contradiction, by the held-out classifier of its fold."""
    folds = cases.folds[~cases.is_generated]
    probabilities = np.array([cases.predict_probabilities(classifier) for classifier in held_out])
    entailment, conditional_contradiction = probabilities[folds, :, np.arange(len(folds))].T
    return entailment, (1 - entailment) * conditional_contradiction
