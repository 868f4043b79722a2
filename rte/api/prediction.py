"""The public functions that judge, verify, search and train, and that read and write pairs."""

from collections.abc import Iterator, Sequence, Sized
from dataclasses import replace
from typing import Any, Unpack

from rte.api.inputs import LabelsArgument, PairsArgument, coerce_pairs, select_output_cache
from rte.api.signatures import expose_keyword_options
from rte.core import file_io, progress
from rte.core.errors import InputError
from rte.core.file_io import PathLike
from rte.core.judgment import Judgment
from rte.core.pair import Pair
from rte.datasets import writers
from rte.datasets.columns import ReadOptions
from rte.datasets.dataset import Dataset
from rte.datasets.loading import TableSource
from rte.datasets.predictions.table import PredictionOptions, PredictionTable, read_prediction_table
from rte.documents.loading import DocumentsArgument, coerce_answer, coerce_documents
from rte.inference import long_inputs, runner
from rte.inference.engine import create_engine
from rte.inference.executors import open_worker_pool
from rte.inference.options import EngineOptions
from rte.inference.prediction_output import PredictionStream, generate_prediction_rows
from rte.systems.custom.precomputed_system import PredictionsArgument
from rte.verification import batches
from rte.verification import search as retrieval
from rte.verification.collection import Collection
from rte.verification.results import BatchVerification, Verification
from rte.verification.verifier import Verifier
lazy from rte.systems.commitments import listing
lazy from rte.systems.commitments.training import trainer
lazy from rte.systems.commitments.tree_system import TreeCommitmentSystem
lazy from rte.verification import proofs


@expose_keyword_options
def judge(
    text: str, hypothesis: str, *, words: bool = False, proof: bool = False, **options: Unpack[EngineOptions]
) -> Judgment:
    """Decide whether a text entails a hypothesis, by default with the most accurate system installed.

    Args:
        text: The premise. A long one is reduced to the passages that are relevant to the hypothesis.
        hypothesis: The statement to test.
        words: Whether to add the most important words to the evidence of a system whose evidence is whole sentences.
            This is slower.
        proof: Whether to add the `proof` of an entailment, or otherwise the `failures` of the hypothesis.
        **options: The system and its settings: the keys of `rte.inference.options.EngineOptions`.

    Returns:
        The `label`, the `score` from 0 to 1, and the `evidence` as character spans.

    Raises:
        InputError: If `text` or `hypothesis` has no words or is too long, or an option is invalid.
        ResourceError: If a model or corpus is missing and cannot be downloaded.
    """
    pair, engine = Pair(text, hypothesis), create_engine(**options)
    (judgment,) = engine.judge_pairs([pair])
    if proof:
        judgment = proofs.explain_judgment(engine, judgment)
    if words:
        return replace(judgment, evidence=judgment.evidence + long_inputs.find_important_words(engine.system, pair))
    return judgment


def read_pairs(
    data: TableSource,
    *,
    text_column: str | None = None,
    hypothesis_column: str | None = None,
    label_column: str | None = None,
    id_column: str | None = None,
    task_column: str | None = None,
    labels: LabelsArgument = None,
    sheet: str | None = None,
    header: bool = True,
    quotes: bool | None = None,
) -> list[Pair]:
    """Read pairs. The format is detected from the content, and each keyword that is None is inferred.

    Args:
        data: A path, a data set's name such as "rte3-dev", a DataFrame, or a list of dicts or tuples.
        text_column: The column of the text.
        hypothesis_column: The column of the hypothesis.
        label_column: The column of the gold label. "" reads no labels.
        id_column: The column of the id. "" numbers the pairs from 1.
        task_column: The column of the task. "" reads no tasks.
        labels: What the labels in a file or table mean: a mapping, or a string like "1=entailment,0=no_entailment".
        sheet: The name of the sheet to read from a workbook.
        header: False if the table has no header row. Its columns are then named "1", "2", "3" and so on.
        quotes: Whether double quotes enclose cells in a CSV or TSV file. If False, they are ordinary characters.

    Returns:
        The pairs in file order. Rows without words in the text or the hypothesis are skipped, with a warning.

    Raises:
        InputError: If `data` cannot be read, or its columns or labels are ambiguous.
        ResourceError: If a named data set cannot be downloaded.
    """
    columns = text_column, hypothesis_column, label_column, id_column, task_column
    return list(coerce_pairs(data, ReadOptions(*columns, labels=labels, sheet=sheet, header=header, quotes=quotes)))


def read_predictions(
    data: PredictionsArgument,
    *,
    prediction_column: str | None = None,
    score_column: str | None = None,
    id_column: str | None = None,
    labels: LabelsArgument = None,
) -> PredictionTable:
    """Read predictions whose columns cannot be inferred. Pass the result as `predictions=`.

    Args:
        data: A path or a DataFrame.
        prediction_column: The column of predicted labels, or of probabilities of entailment. "" uses only the scores.
        score_column: The column of probabilities of entailment. "" uses only the labels.
        id_column: The column that identifies each row's pair. "" joins the rows to the pairs by order.
        labels: What the predicted labels mean, as in "LABEL_0=entailment,LABEL_1=no_entailment".

    Returns:
        The parsed table with these options. Columns that are None are inferred when it is joined to the pairs.

    Raises:
        InputError: If `data` cannot be parsed.
    """
    return replace(
        read_prediction_table(data), options=PredictionOptions(prediction_column, score_column, id_column, labels)
    )


def write_pairs(pairs: Sequence[Pair], path: PathLike) -> None:
    """Write pairs to a file from which `read_pairs` reads the same pairs.

    Args:
        pairs: `Pair` objects, labelled or not.
        path: The file to create or replace. It is CSV if the name ends in .csv, and JSON Lines otherwise.

    Raises:
        InputError: If `path` cannot be written.
    """
    writers.write_file(writers.convert_pairs_to_rows(pairs), path, writers.infer_format(path), has_user_text=True)


@expose_keyword_options
def predict(
    pairs: PairsArgument,
    *,
    ranked: bool = False,
    keep_columns: bool = False,
    jobs: int = 1,
    scheduler: str | None = None,
    cache: bool | None = None,
    **options: Unpack[EngineOptions],
) -> PredictionStream:
    """Label pairs lazily, by default with the most accurate system installed. Only a few chunks are held in memory.

    Args:
        pairs: A path, a data set's name, a DataFrame, or an iterable of `Pair` objects, dicts or tuples.
        ranked: Whether to sort the rows, most confident entailment first. This holds them all in memory.
        keep_columns: Whether to add each pair's `place` in the file or table, and all its columns. A column whose
            name is already used gets the prefix "input_".
        jobs: The number of local worker processes, at most one per core. 1 runs in this process.
        scheduler: The address of a Dask scheduler, whose workers are then used instead of `jobs`.
        cache: Whether to read and write scores in the disk cache. None does so only for a named public data set.
        **options: The system and its settings: the keys of `rte.inference.options.EngineOptions`.

    Returns:
        A single-use iterator of dicts with `id`, `label`, `three_way`, `score` and `system`, in input order unless
        `ranked`. Its `to_frame()` collects them. Errors in scoring are raised during iteration.

    Raises:
        InputError: If `pairs` cannot be read, an option is invalid, or `keep_columns` is set and there are no columns.
        ResourceError: If a model or corpus cannot be downloaded, or the workers are lost.
    """
    engine, output_cache = create_engine(**options), select_output_cache(pairs, cache)
    source = coerce_pairs(pairs, ReadOptions(label_column=""))
    if keep_columns and not isinstance(source, Dataset):
        raise InputError("keep_columns needs pairs to be a file, a DataFrame or a list of dicts, got Pair objects.")
    cells = source.iterate_output_cells() if keep_columns else None
    total = len(source) if isinstance(source, Sized) else None

    def generate_chunks() -> Iterator[runner.ScoredChunk]:
        title = f"Scoring {'' if total is None else f'{total:,} '}pairs with the {engine.system.name} system"
        with open_worker_pool(jobs=jobs, scheduler=scheduler) as pool, progress.track_task(title, total) as advance:
            for chunk in runner.score_chunks(engine.system, source, cache=output_cache, pool=pool):
                advance(len(chunk.pairs))
                yield chunk

    rows = generate_prediction_rows(engine.system, engine.settings, generate_chunks(), ranked=ranked, input_cells=cells)
    return PredictionStream(rows, engine.system.name)


@expose_keyword_options
def verify(
    source: DocumentsArgument, answer: PathLike, question: str | None = None, **options: Unpack[EngineOptions]
) -> Verification:
    """Split an answer into claims and check each against sources, by default with the most accurate system installed.

    Args:
        source: A text, the `Path` of a file or directory, or a DataFrame; or several of these or of records (dicts),
            in a list or in a dict by name. A string is always text. The answer's own file is never a source.
        answer: The text to check, plain or Markdown, or the `Path` of its file.
        question: The question that was answered, which gives context to a short answer such as "In 2011."
        **options: The system and its settings: the keys of `rte.inference.options.EngineOptions`.

    Returns:
        The `claims`, each with its `verdict`, `score` and `evidence`; the `supported_rate`; and the `problems` of
        sources that were empty or unreadable.

    Raises:
        InputError: If `source` or `answer` is invalid, too large or a string that looks like a path, or an option is
            invalid.
        ResourceError: If a model or corpus is missing and cannot be downloaded.
    """
    engine, loaded_answer = create_engine(**options), coerce_answer(answer)
    documents = coerce_documents(source, "source", answer=loaded_answer)
    return Verifier(engine, documents, loaded_answer.text, question=question).verify_answer()


@expose_keyword_options
def verify_batch(
    rows: TableSource,
    *,
    answer_column: str | None = None,
    sources_column: str | None = None,
    question_column: str | None = None,
    sheet: str | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
    cache: bool = False,
    **options: Unpack[EngineOptions],
) -> BatchVerification:
    """Run `verify` on each row of a table of answers.

    Args:
        rows: A path, a DataFrame or a list of dicts, with the columns `answer`, `source` or `sources`, and optionally
            `question` and `id`. The column names of ragas and DeepEval are also accepted.
        answer_column: The column of answers. It is required if several columns could be it.
        sources_column: Likewise, the column of sources.
        question_column: Likewise, the column of questions. "" uses none.
        sheet: The sheet of a workbook. It is required if several have such columns.
        jobs: The number of local worker processes, at most one per core. 1 runs in this process.
        scheduler: The address of a Dask scheduler, whose workers are then used instead of `jobs`.
        cache: Whether to read and write scores in the disk cache, so that an interrupted run can resume.
        **options: The system and its settings: the keys of `rte.inference.options.EngineOptions`.

    Returns:
        A verification for each row, in order, and the `columns` that were used. A row that cannot be checked has the
        cause in its `problems`.

    Raises:
        InputError: If `rows` cannot be read, its columns are missing or ambiguous, or an option is invalid.
        ResourceError: If a model or corpus cannot be downloaded, or the workers are lost.
    """
    engine = create_engine(**options)
    read_options = ReadOptions(
        answer_column=answer_column, sources_column=sources_column, question_column=question_column, sheet=sheet
    )
    batch = batches.AnswerBatch(rows, read_options)
    with open_worker_pool(jobs=jobs, scheduler=scheduler) as pool:
        return BatchVerification(tuple(batches.verify_rows(engine, batch, pool=pool, cache=cache)), batch.columns)


@expose_keyword_options
def search(
    documents: DocumentsArgument | Collection,
    hypothesis: str | Sequence[str],
    *,
    top: int | None = None,
    candidates: int | None = None,
    cache: bool = False,
    **options: Unpack[EngineOptions],
) -> retrieval.SearchResults:
    """Find the sentences that entail or contradict a hypothesis, by default with the most accurate system installed.

    Args:
        documents: A text, the `Path` of a file or directory, or a DataFrame; several, in a list or in a dict by name;
            or a `Collection`, which is indexed once for many searches.
        hypothesis: One statement, or several.
        top: The maximum number of hits for each hypothesis, at least 1. None returns every judged sentence.
        candidates: The number of sentences that BM25 retrieves for the system to judge, from 1 to 10,000. None means
            15, or `top` if that is larger.
        cache: Whether to read and write the BM25 index in the disk cache. It applies if `documents` is one path.
        **options: The system and its settings: the keys of `rte.inference.options.EngineOptions`.

    Returns:
        In `results`, the `hits` and `contradictions` of each hypothesis, best first. `hits` is a shortcut to those of
        the first hypothesis. Each hit has its own `label`, which may be no_entailment.

    Raises:
        InputError: If `documents` has no text, a hypothesis has no words, or another argument is invalid.
        ResourceError: If a model or corpus is missing and cannot be downloaded.
    """
    hypotheses = [hypothesis] if isinstance(hypothesis, str) else list(hypothesis)
    if candidates is None:
        candidates = max(retrieval.DEFAULT_CANDIDATE_COUNT, top or 0)
    retrieval.validate_query(hypotheses, top=top, candidate_count=candidates)
    engine, collection = create_engine(**options), Collection.of(documents, cache=cache)
    results = []
    with progress.track_task("Searching", len(hypotheses)) as advance:
        for query in hypotheses:
            query_candidates = retrieval.retrieve_candidates(collection, query, candidates)
            results.append(retrieval.judge_candidates(engine, collection, query, query_candidates, top=top))
            advance(1)
    return retrieval.SearchResults(engine.system.name, tuple(results), len(collection.sentences), collection.unreadable)


def commitments(text: str, *, questions: bool = False, model: PathLike | None = None) -> dict[str, Any]:
    """Extract the commitments of a text: the simple propositions that its author asserts or presupposes.

    Args:
        text: One or more English sentences.
        questions: Whether to also generate a question about each argument of a commitment.
        model: A file from `train`, for the rule weights and paraphrases. None uses the bundled model.

    Returns:
        A dict with `commitments` (each with `text`, `rule`, `weight` and `span`), `questions` (each with `question`
        and `answer`) and `notes` on any limits that truncated the extraction.

    Raises:
        InputError: If `text` has no words or is too long, or `model` cannot be read.
        ResourceError: If a model or corpus is missing and cannot be downloaded.
    """
    return listing.list_commitments(text, TreeCommitmentSystem.from_model(model).model, with_questions=questions)


def train(
    pairs: PairsArgument,
    out: PathLike,
    *,
    corpus: PathLike | None = None,
    generated: int = 1000,
    teacher: bool = False,
    cache: bool | None = None,
    command: str = "rte.train",
) -> dict[str, Any]:
    """Train and cross-validate a model for the commitment system.

    Args:
        pairs: Labelled pairs: a path, a data set's name, a DataFrame, or an iterable of `Pair` objects, dicts or
            (text, hypothesis, label) tuples. Unlabelled pairs are excluded.
        out: The JSON file to write, which can then be passed as `model=`.
        corpus: A directory or file to mine for paraphrases, or "news" for NLTK's news corpora. None keeps the bundled
            paraphrase table.
        generated: The number of extra training pairs to generate from `corpus`, or from "news" if that is None.
        teacher: Whether the neural system filters the mined paraphrases, which keeps many more than WordNet does.
            It needs a `corpus`.
        cache: Whether to read and write the teacher's scores in the disk cache. None does so only for "news".
        command: Recorded in the model file as its provenance.

    Returns:
        The model's metadata, including `cross_validated_accuracy`.

    Raises:
        InputError: If there are too few labelled pairs, an input cannot be read, or `out` is an input or unwritable.
        ResourceError: If a model or corpus is missing and cannot be downloaded.
    """

    def score_with_teacher(paraphrase_pairs: Sequence[Pair]) -> list[float]:
        system = create_engine("neural").system
        table = runner.compute_score_table(system, paraphrase_pairs, cache=select_output_cache(corpus, cache))
        return [float(score) for score in table[:, 0]]

    file_io.require_distinct_output(out, pairs, corpus)
    with file_io.open_output(out) as stream:  # opened first, so that an invalid path fails before training starts
        training_pairs, scorer = list(coerce_pairs(pairs)), score_with_teacher if teacher else None
        model = trainer.train_model(
            training_pairs, corpus=corpus, generated_pair_count=generated, command=command, teacher=scorer
        )
        stream.write(model.to_json())
    return model.about
