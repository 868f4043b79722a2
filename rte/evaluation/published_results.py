"""The results in the systems' original papers, displayed beside ours. They were measured on other data sets."""

from dataclasses import dataclass

from rte.evaluation.tables import TableRows


@dataclass(frozen=True)
class PublishedResults:
    """The tables of one paper.

    Attributes:
        source: The citation and the data set.
        tasks: The metrics by task.
        votes: The metrics by number of required votes, if the paper has them.
        ablation: The accuracy without each method, if the paper has it.
    """

    source: str
    tasks: TableRows
    votes: TableRows | None = None
    ablation: TableRows | None = None


def _build_accuracy_rows(columns: str, *rows: tuple[object, ...]) -> TableRows:
    return [dict(zip(columns.split(), row, strict=True)) for row in rows]


PUBLISHED_RESULTS_BY_SYSTEM = {
    "lexical": PublishedResults(
        source="Pakray, Bandyopadhyay and Gelbukh (2009), on RTE-5",
        tasks=_build_accuracy_rows(
            "task accuracy average_precision",
            ("IE", 0.510, 0.4854),
            ("IR", 0.685, 0.6966),
            ("QA", 0.550, 0.5259),
            ("All", 0.5817, 0.5508),
        ),
        votes=_build_accuracy_rows(
            "votes predicted_entailment correct_entailment precision recall",
            (2, 381, 223, 0.58, 0.74),
            (3, 235, 134, 0.57, 0.44),
            (4, 121, 73, 0.60, 0.24),
        ),
        ablation=_build_accuracy_rows(
            "without IE IR QA All",
            ("unigram", 0.525, 0.665, 0.545, 0.5783),
            ("bigram", 0.510, 0.685, 0.550, 0.5817),
            ("lcs", 0.535, 0.685, 0.540, 0.5867),
            ("skip_bigram", 0.510, 0.685, 0.550, 0.5817),
            ("stem", 0.515, 0.705, 0.540, 0.5867),
            ("entity", 0.515, 0.685, 0.545, 0.5817),
        ),
    ),
    "commitments": PublishedResults(
        source="Bensley and Hickl (2008), on RTE-4",
        tasks=_build_accuracy_rows(
            "task accuracy average_precision",
            ("IE", 0.773, 0.779),
            ("IR", 0.760, 0.797),
            ("QA", 0.720, 0.717),
            ("SUM", 0.710, 0.717),
            ("All", 0.746, 0.7419),
        ),
    ),
}
