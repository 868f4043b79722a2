"""Accuracy on RTE-3 test, on long documents and in search. These use the score cache, so a second run is fast."""

import json
import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import rte
from benchmarks.timing import Row, load_news_sentences, load_test_pairs, read_json_lines
from rte.core import file_io
from rte.core.judgment import Span
from rte.documents.claims.claim import Claim
from rte.documents.passages import DocumentIndex
from rte.evaluation import recorded_results
from rte.inference import claim_scoring
from rte.inference.engine import create_engine
from rte.resources import cache_directory
from rte.systems.commitments.model import load_default_model
from rte.systems.commitments.training import augmentation, trainer
from rte.systems.commitments.tree_system import TreeCommitmentSystem
from rte.verification import search
from rte.verification.evidence import select_statements

_SYSTEMS = (("lexical", None), ("commitments", None), ("commitments", "neural"), ("neural", "fast"), ("neural", None))


def evaluate_systems(data_directory: Path | None) -> Iterator[Row]:
    """Evaluate each system on RTE-3 test, and write the accuracies that the app displays beside each verdict."""
    three_way_pairs = rte.read_pairs(data_directory / "rte/rte3_test_3way.jsonl") if data_directory else []
    three_way_labels = {pair.id: pair.three_way for pair in three_way_pairs}
    pairs = [
        rte.Pair(pair.text, pair.hypothesis, pair.id, pair.label, three_way_labels.get(pair.id), pair.task)
        for pair in load_test_pairs()
    ]
    accuracies = {}
    for system, model in _SYSTEMS:
        report = rte.evaluate(pairs, system=system, model=model, cache=True)
        accuracies[create_engine(system=system, model=model).system.identity] = report.accuracy
        yield {
            "system": f"{system} {model or ''}",
            "accuracy": report.accuracy,
            "accuracy_interval": report.accuracy_interval,
            "accuracy_three_way": report.accuracy_three_way,
            "average_precision": report.average_precision,
            **{task: task_report.accuracy for task, task_report in report.by_task.items()},
        }
    record = {"data": "rte3-test", "command": "python -m benchmarks accuracy", "accuracy": accuracies}
    file_io.write_text(
        cache_directory.get_bundled_path(recorded_results.ACCURACY_FILE_PATH), json.dumps(record, indent=1) + "\n"
    )


def run_probes() -> Iterator[Row]:
    """Report each system's failure rate and case count on perturbations of every second pair of RTE-3 test."""
    rows: dict[str, Row] = {}
    for system in ("lexical", "commitments", "neural"):
        for probe in rte.probe(load_test_pairs()[::2], system=system, cache=True).probes:
            rows.setdefault(probe.name, {"edit": probe.name})[system] = f"{probe.failure_rate:.2f} of {probe.cases}"
    return iter(rows.values())


def ablate_stages(data_directory: Path) -> Iterator[Row]:
    """Report the cross-validated accuracy of the commitment system, retrained without each stage."""
    paths = [data_directory / f"rte/{name}.xml" for name in ("rte2_dev", "rte2_test", "rte3_dev")]
    sources: list[str | Path] = ["rte1-dev", "rte1-test", *paths]
    labelled_pairs = trainer.deduplicate_labelled_pairs([*rte.read_pairs(source) for source in sources])
    generated_pairs = augmentation.generate_synthetic_pairs(load_news_sentences(), 1000)
    paraphrases = load_default_model().paraphrases
    stages = [stage for stage in TreeCommitmentSystem.spec.stages if stage not in ("selection", "tree")]
    for stage in (None, "generated pairs", *stages):
        extra_pairs = [] if stage == "generated pairs" else generated_pairs
        cases = trainer.build_training_cases(labelled_pairs, extra_pairs, paraphrases, disabled_stage=stage)
        metadata = trainer.fit_model(labelled_pairs, cases, paraphrases, {}).about
        yield {
            "without": stage or "nothing",
            "accuracy": metadata["cross_validated_accuracy"],
            "average_precision": metadata["cross_validated_average_precision"],
        }


def evaluate_evidence(data_directory: Path) -> Iterator[Row]:
    """Report how often the evidence for a supported WiCE claim includes all lines of one gold supporting set."""
    records = read_json_lines(data_directory / "documents/wice_dev.jsonl")
    system, outcomes = create_engine("neural").system, []
    for record in records:
        if record["label"] != "entailment":
            continue
        sources = DocumentIndex({"": record["text"]})
        (claim_score,) = claim_scoring.score_claims(system, [(sources, Claim.from_text(record["hypothesis"]))])
        displayed = [statement.span for statement in select_statements(sources, claim_score)]
        scored = [source_span.span for passage, _ in claim_score.passage_scores for source_span in passage.source_spans]
        outcomes.append((_covers_gold_set(record, displayed), _covers_gold_set(record, scored), len(displayed)))
    displayed_coverage, scored_coverage, mean_sentence_count = map(fmean, zip(*outcomes, strict=True))
    yield {
        "claims": len(outcomes),
        "shown_covers_a_set": displayed_coverage,
        "judged_covers_a_set": scored_coverage,
        "sentences_shown": mean_sentence_count,
    }


def _covers_gold_set(record: dict[str, Any], spans: Sequence[Span]) -> bool:
    text = record["text"]
    line_indexes = {*range(text.count("\n", 0, start), text.count("\n", 0, end) + 1) for start, end in spans}
    return any(gold_lines and line_indexes >= set(gold_lines) for gold_lines in record["evidence_lines"])


def evaluate_search(data_directory: Path | None) -> Iterator[Row]:
    """Search for RTE-3 dev hypotheses. A pair's text should be an entailing hit if and only if its gold label says so.

    The other texts have no label for that hypothesis, and some do entail it. The metrics are therefore reported twice:
    for the pair's text only, and with every hit in another text counted as a false positive.
    """
    dev_pairs = rte.read_pairs("rte3-dev")
    distractor_sources: Sequence[str | Path] = ["rte2-dev", "rte2-test"]
    if data_directory:
        distractor_sources = [data_directory / f"rte/{name}.xml" for name in ("rte2_dev", "rte2_test")]
    texts = dict.fromkeys(
        pair.text for pairs in (dev_pairs, *map(rte.read_pairs, distractor_sources)) for pair in pairs
    )
    document_names = {text: str(index) for index, text in enumerate(texts)}
    collection = rte.Collection.of({name: text for text, name in document_names.items()})
    engine = create_engine("neural")
    positive_count = retrieved_count = true_positives = false_positives = distractor_hit_count = 0
    for pair in random.Random(0).sample(dev_pairs, 200):
        gold_document = document_names[pair.text]
        candidates = search.retrieve_candidates(collection, pair.hypothesis, search.DEFAULT_CANDIDATE_COUNT)
        result = search.judge_candidates(engine, collection, pair.hypothesis, candidates)
        hit_documents = {hit.document for hit in result.entailing}
        distractor_hit_count += len(hit_documents - {gold_document})
        if pair.label == "entailment":
            positive_count += 1
            true_positives += gold_document in hit_documents
            spans = (collection.get_sentence_span(candidate.sentence_index) for candidate in candidates)
            retrieved_count += any(span.document == gold_document for span in spans)
        else:
            false_positives += gold_document in hit_documents
    for scope, false_hits in (("own text", false_positives), ("every text", false_positives + distractor_hit_count)):
        yield {
            "counted": scope,
            "sentences": len(collection.sentences),
            "false_hits": false_hits,
            "retrieval_recall": retrieved_count / positive_count,
            "precision": true_positives / (true_positives + false_hits),
            "recall": true_positives / positive_count,
            "f1": 2 * true_positives / (true_positives + false_hits + positive_count),
        }
