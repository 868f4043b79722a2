"""Fits a `Classifier` to feature rows: the rule weights, the selection rank, the support score and the two trees."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit, log_expit
from sklearn.tree import DecisionTreeClassifier

from rte.nlp.propositions.rules import base
from rte.systems.commitments import model
from rte.systems.commitments.features import FEATURES
from rte.systems.commitments.model import COLUMNS, EMPTY_TREE, Classifier, DecisionTree, FloatArray, Leaf, Split
from rte.systems.commitments.pipeline import find_deciding_rows

MAX_RANK_GRID = (1, 2, 3, 5)
"""The values of `Classifier.n` to search."""

_MAX_LOSS_RATIO = 1.01
_GENERATED_WEIGHT = 0.1
_SUPPORT_L2_PENALTY = 100.0
_FLAG_SCALE = 0.05
_LEAF_L2_PENALTY = 60.0
_MAX_LEAVES = 12
_RULE_PRIOR_COUNT = 20
_MIN_NEAR_MATCH_SHARE = 0.8
_FIRM_RANGE, _DEFEASIBLE_RANGE = (0.8, 1.0), (0.4, 0.75)
_MONOTONICITY = np.array([feature.monotonicity for feature in FEATURES.values()])
_IS_FLAG = np.array([feature.is_flag for feature in FEATURES.values()])

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class TrainingCases:
    """The candidates of all training pairs. The first five fields have an entry per candidate, the others per pair.

    Attributes:
        features: A matrix with the columns `FEATURES`.
        commitment_ids: Identifies the hypothesis commitment, uniquely across pairs.
        ranks: The lowest `Classifier.n` at which selection keeps the candidate.
        rule_chains: The rules that derived the text commitment.
        contradiction_labels: 1 for contradiction, 0 for unknown, and NaN for any other or no three-way label.
        folds: The cross-validation fold, or -1 for a generated pair.
    """

    features: FloatArray
    pair_ids: NDArray[np.int_]
    commitment_ids: NDArray[np.int_]
    ranks: NDArray[np.int_]
    rule_chains: Sequence[tuple[str, ...]]
    is_entailed: Mask
    contradiction_labels: FloatArray
    is_generated: Mask
    folds: NDArray[np.int_]

    def with_rule_weights(self, classifier: Classifier) -> TrainingCases:
        """Fill in the "rule_weight" feature.

        Args:
            classifier: Supplies the rule weights.

        Returns:
            A copy with a new feature matrix.
        """
        weights = {chain: classifier.get_rule_weight(chain) for chain in set(self.rule_chains)}
        features = self.features.copy()
        features[:, model.RULE_WEIGHT_COLUMN] = [weights[chain] for chain in self.rule_chains]
        return replace(self, features=features)

    def select_deciding_rows(self, scores: FloatArray, max_rank: int) -> NDArray[np.intp]:
        """Apply selection, then find the candidate that decides each pair.

        Args:
            scores: The support of each candidate.
            max_rank: Candidates with a higher rank are ignored.

        Returns:
            One row index per pair.
        """
        rows = np.flatnonzero(self.ranks <= max_rank)
        return rows[find_deciding_rows(self.pair_ids[rows], self.commitment_ids[rows], scores[rows])]

    def predict_probabilities(self, classifier: Classifier) -> tuple[FloatArray, FloatArray]:
        """Classify all pairs.

        Args:
            classifier: A fitted classifier.

        Returns:
            For each pair, the probability of entailment, and that of contradiction given no entailment.
        """
        matrix = classifier.append_support_column(self.with_rule_weights(classifier).features)
        confidences = classifier.predict_confidence(matrix)
        rows = self.select_deciding_rows(confidences, classifier.n)
        return confidences[rows], classifier.predict_contradiction(matrix[rows])


def fit_classifier(cases: TrainingCases, train_mask: Mask) -> Classifier:
    """Fit a classifier. Labels apply to whole pairs, so each pair is represented by its deciding candidate.

    Args:
        cases: The features and labels of all pairs.
        train_mask: Selects the pairs to fit on.

    Returns:
        The classifier, with its parameters rounded for storage.
    """
    classifier = Classifier(
        n=1,
        rule_weights=_estimate_rule_weights(cases, train_mask),
        support_weights={},
        support_bias=0,
        tree=EMPTY_TREE,
        slope=1,
        contradiction_tree=EMPTY_TREE,
    )
    cases = cases.with_rule_weights(classifier)
    # With more candidates, one of them often omits a conflicting word, so a higher rank must be clearly better.
    losses = {rank: _compute_held_out_loss(cases, train_mask, rank) for rank in MAX_RANK_GRID}
    max_rank = min(rank for rank, loss in losses.items() if loss <= _MAX_LOSS_RATIO * min(losses.values()))
    weights, bias = _fit_support_weights(cases, train_mask, max_rank)
    support_weights = dict(zip(FEATURES, weights.round(5).tolist(), strict=True))
    parameters = {"n": max_rank, "support_weights": support_weights, "support_bias": round(bias, 5)}
    classifier = classifier.model_copy(update=parameters)

    matrix = classifier.append_support_column(cases.features)
    matrix = matrix[cases.select_deciding_rows(matrix[:, model.SUPPORT_COLUMN], max_rank)]
    mask = train_mask & ~cases.is_generated
    tree, slope = _fit_entailment_tree(matrix[mask], cases.is_entailed[mask])
    mask = train_mask & ~np.isnan(cases.contradiction_labels)
    is_contradiction = cases.contradiction_labels[mask] == 1
    contradiction_tree = _fit_contradiction_tree(matrix[mask], is_contradiction, cases.is_generated[mask])
    return classifier.model_copy(update={"tree": tree, "slope": slope, "contradiction_tree": contradiction_tree})


def _estimate_rule_weights(cases: TrainingCases, train_mask: Mask) -> dict[str, float]:
    """Weight each rule by the smoothed entailment rate of its near matches, relative to that of all near matches."""
    aligned_shares = cases.features[:, COLUMNS.index("aligned")]
    rows = cases.select_deciding_rows(aligned_shares, 1)
    rows = rows[train_mask & ~cases.is_generated & (aligned_shares[rows] >= _MIN_NEAR_MATCH_SHARE)]
    labels = cases.is_entailed[cases.pair_ids[rows]]
    base_rate = (labels.sum() + 1) / (len(rows) + 2)
    weights = {}
    for rule in (*base.FIRM, *base.DEFEASIBLE):
        rule_labels = labels[np.array([rule in cases.rule_chains[row] for row in rows], bool)]
        lift = (rule_labels.sum() + _RULE_PRIOR_COUNT * base_rate) / (len(rule_labels) + _RULE_PRIOR_COUNT) / base_rate
        low, high = _FIRM_RANGE if rule in base.FIRM else _DEFEASIBLE_RANGE
        weights[rule] = round(float(np.clip((low + high) / 2 * lift, low, high)), 3)
    return weights | {base.SENTENCE: 1.0}


def _fit_logistic_regression(
    inputs: FloatArray,
    labels: Mask,
    is_generated: Mask,
    penalties: FloatArray,
    signs: FloatArray,
    offset: FloatArray | float = 0.0,
) -> tuple[FloatArray, float]:
    """Return the weights and the bias of an L2-regularized fit under sign constraints, which scikit-learn lacks.

    Generated pairs get a separate intercept, so that they inform the weights without shifting the bias.
    """
    design = np.column_stack([inputs, np.ones(len(inputs)), is_generated])
    row_weights, penalties = np.where(is_generated, _GENERATED_WEIGHT, 1.0), np.append(penalties, [0.1, 0.1])

    def compute_loss_and_gradient(coefficients: FloatArray) -> tuple[float, FloatArray]:
        log_odds = design @ coefficients + offset
        loss = -row_weights @ log_expit(np.where(labels, log_odds, -log_odds)) + penalties @ coefficients**2 / 2
        return loss, design.T @ (row_weights * (expit(log_odds) - labels)) + penalties * coefficients

    bounds = [(0 if sign > 0 else None, 0 if sign < 0 else None) for sign in (*signs, 0, 0)]
    result = minimize(compute_loss_and_gradient, np.zeros(design.shape[1]), jac=True, method="L-BFGS-B", bounds=bounds)
    return result.x[:-2], float(result.x[-2])


def _fit_support_weights(cases: TrainingCases, train_mask: Mask, max_rank: int) -> tuple[FloatArray, float]:
    """Return the weights and the bias. The deciding candidates depend on them, so the two are estimated alternately."""
    scores = cases.features[:, COLUMNS.index("aligned")]
    labels, is_generated = cases.is_entailed[train_mask], cases.is_generated[train_mask]
    is_real = ~is_generated
    for _ in range(2):
        inputs = cases.features[cases.select_deciding_rows(scores, max_rank)][train_mask]
        # Flags are rare but decisive, so their scale regularizes them less than a standardized feature.
        mean, scale = inputs.mean(axis=0), np.where(_IS_FLAG, _FLAG_SCALE, np.maximum(inputs.std(axis=0), 0.05))
        penalties = np.full(len(FEATURES), _SUPPORT_L2_PENALTY * min(1, len(inputs) / 2000))
        inputs = (inputs - mean) / scale
        weights, _ = _fit_logistic_regression(
            inputs[is_real], labels[is_real], is_generated[is_real], penalties, _MONOTONICITY
        )
        # Generated pairs differ from real ones in all other features, so they affect only the weights of the flags.
        offset = inputs[:, ~_IS_FLAG] @ weights[~_IS_FLAG]
        weights[_IS_FLAG], bias = _fit_logistic_regression(
            inputs[:, _IS_FLAG], labels, is_generated, penalties[_IS_FLAG], _MONOTONICITY[_IS_FLAG], offset
        )
        weights = weights / scale
        scores = cases.features @ weights
    return weights, bias - float(mean @ weights)


def _compute_held_out_loss(cases: TrainingCases, train_mask: Mask, max_rank: int) -> float:
    """Return the log loss of the support score under two-fold cross-validation within `train_mask`."""
    loss = 0.0
    for parity in (0, 1):
        test_mask = train_mask & ~cases.is_generated & (cases.folds % 2 == parity)
        if (train_mask & ~test_mask).any():
            weights, bias = _fit_support_weights(cases, train_mask & ~test_mask, max_rank)
            scores = cases.features @ weights + bias
            log_odds = scores[cases.select_deciding_rows(scores, max_rank)]
            loss -= log_expit(np.where(cases.is_entailed, log_odds, -log_odds))[test_mask].sum()
    return loss


def _create_tree_estimator(**options: Any) -> DecisionTreeClassifier:
    return DecisionTreeClassifier(criterion="log_loss", min_weight_fraction_leaf=0.01, random_state=0, **options)


def _export_tree(tree: Any, leaf_values: dict[int, float], node_id: int = 0) -> DecisionTree:
    """Convert a scikit-learn estimator's `tree_`, with the values of its leaves given by node id."""
    if node_id in leaf_values:
        return Leaf(value=round(leaf_values[node_id], 5), cases=int(tree.n_node_samples[node_id]))
    low = _export_tree(tree, leaf_values, int(tree.children_left[node_id]))
    high = _export_tree(tree, leaf_values, int(tree.children_right[node_id]))
    threshold = round(float(tree.threshold[node_id]), 6)
    return Split(feature=COLUMNS[tree.feature[node_id]], threshold=threshold, low=low, high=high)


def _fit_entailment_tree(matrix: FloatArray, labels: Mask) -> tuple[DecisionTree, float]:
    """Return a tree whose leaves are calibrated by logistic regression, and the shared slope of the support score."""
    estimator = _create_tree_estimator(max_leaf_nodes=_MAX_LEAVES, monotonic_cst=[*_MONOTONICITY, 1])
    row_leaf_ids = estimator.fit(matrix, labels).apply(matrix)
    leaf_ids = np.unique(row_leaf_ids)
    inputs = np.column_stack([matrix[:, model.SUPPORT_COLUMN], row_leaf_ids[:, None] == leaf_ids])
    penalties, signs = np.array([1.0] + [_LEAF_L2_PENALTY] * len(leaf_ids)), np.array([1.0] + [0.0] * len(leaf_ids))
    weights, bias = _fit_logistic_regression(inputs, labels, np.zeros_like(labels), penalties, signs)
    leaf_values = dict(zip(leaf_ids.tolist(), (weights[1:] + bias).tolist(), strict=True))
    return _export_tree(estimator.tree_, leaf_values), round(float(weights[0]), 5)


def _fit_contradiction_tree(matrix: FloatArray, labels: Mask, is_generated: Mask) -> DecisionTree:
    """Return a tree that splits on the types of conflict, with smoothed contradiction rates in its leaves."""
    if not len(matrix):
        return EMPTY_TREE
    is_conflict_flag = [name in FEATURES and FEATURES[name].is_flag and name != "only_difference" for name in COLUMNS]
    weights = np.where(is_generated, _GENERATED_WEIGHT, 1.0)
    estimator = _create_tree_estimator(max_leaf_nodes=_MAX_LEAVES // 2).fit(matrix * is_conflict_flag, labels, weights)
    row_leaf_ids, leaf_values = estimator.apply(matrix), {}
    for leaf_id in np.unique(row_leaf_ids):
        mask = row_leaf_ids == leaf_id
        leaf_values[int(leaf_id)] = float((weights[mask] @ labels[mask] + 0.5) / (weights[mask].sum() + 2))
    return _export_tree(estimator.tree_, leaf_values)
