"""The neural system's speed and memory, compared with sentence-transformers' CrossEncoder on the same checkpoint."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import torch
from tokenizers import Tokenizer

import rte
from benchmarks.timing import Row, format_ratio, load_test_pairs, measure_process, measure_seconds, read_json_lines
from rte.systems.neural import checkpoint, inference_mode
from rte.systems.neural.tokenization import WindowEncoder
from rte.verification.results import Verification

_BASELINE_SOURCE = (
    "from sentence_transformers import CrossEncoder; "
    "CrossEncoder({directory!r}, model_kwargs={{'dtype': 'float32'}}).predict([{pair!r}])"
)
_MAX_TOKENS = 512
_MATMUL_ROWS = 1024


@cache
def _load_cross_encoder(name: str = checkpoint.DEFAULT_MODEL) -> Any:
    from sentence_transformers import CrossEncoder

    return CrossEncoder(str(checkpoint.fetch_checkpoint(name).directory), model_kwargs={"dtype": torch.float32})


def _time_batch_prediction(pairs: Sequence[rte.Pair]) -> tuple[float, float]:
    """Return the seconds that the neural system takes, and those that CrossEncoder takes."""
    inputs = [(pair.text, pair.hypothesis) for pair in pairs]
    seconds = measure_seconds(lambda: list(rte.predict(pairs, system="neural", cache=False)), repeats=3)
    return seconds, measure_seconds(lambda: _load_cross_encoder().predict(inputs))


def _benchmark_verify(data_directory: Path) -> Row:
    """The baseline scores each claim against the complete sources, split into the fewest chunks that fit the model."""
    records = read_json_lines(data_directory / "answers/lfqa_dev.jsonl")[::27]

    def verify_record(record: dict[str, Any]) -> Verification:
        return rte.verify(record["sources"], record["answer"], question=record["question"], system="neural")

    cross_encoder = _load_cross_encoder(checkpoint.DOCUMENT_MODEL)
    tokenizer_path = checkpoint.fetch_checkpoint(checkpoint.DOCUMENT_MODEL).directory / "tokenizer.json"
    encoder = WindowEncoder(Tokenizer.from_file(str(tokenizer_path)), _MAX_TOKENS)
    claim_count, inputs = 0, []
    for record in records:
        source = " ".join(record["sources"])
        for claim in verify_record(record).claims:
            if claim.score is not None:
                ends = [window.text_ends[-1] for window in encoder(source, claim.text)[0]]
                inputs += [(source[start:end], claim.text) for start, end in pairwise([0, *ends])]
                claim_count += 1
    seconds = measure_seconds(lambda: [verify_record(record) for record in records])
    label = f"Verify, {claim_count} claims in {len(records)} LFQA answers"
    return format_ratio(label, seconds, measure_seconds(lambda: cross_encoder.predict(inputs)), is_speedup=True)


def _estimate_matmul_seconds(pairs: Sequence[rte.Pair]) -> float:
    """Return a lower bound on inference time: the layers' matrix multiplications at this machine's peak rate."""
    model = checkpoint.fetch_checkpoint(checkpoint.DEFAULT_MODEL)
    hidden_size, layer_count = model.config["hidden_size"], model.config["num_hidden_layers"]
    encoder = WindowEncoder(_load_cross_encoder().tokenizer.backend_tokenizer, _MAX_TOKENS)
    token_count = sum(len(encoder(pair.text, pair.hypothesis)[0][0].ids) for pair in pairs)
    shapes = (_MATMUL_ROWS, hidden_size), (hidden_size, 4 * hidden_size)
    if inference_mode.select_cpu_mode(model).has_int8_weights:
        left, right = (torch.ones(shape, dtype=torch.int8) for shape in shapes)
        seconds = measure_seconds(lambda: torch._int_mm(left, right), repeats=51)
    else:
        left, right = (torch.ones(shape) for shape in shapes)
        seconds = measure_seconds(lambda: left @ right, repeats=51)
    # A layer has 12 * hidden_size**2 weights, which is 3 times as many as `right`.
    return seconds * 3 * layer_count * token_count / _MATMUL_ROWS


def run_benchmark(data_directory: Path | None) -> Iterator[Row]:
    pairs = load_test_pairs()
    short_pairs = pairs[::8]
    longest_first = sorted(pairs, key=lambda pair: -len(pair.text))
    long_pairs = [
        rte.Pair(f"{first.text} {second.text}", second.hypothesis)
        for first, second in zip(longest_first[20:52], longest_first[52:84], strict=True)
    ]
    _time_batch_prediction(pairs[:2])  # warm-up
    seconds, baseline_seconds = _time_batch_prediction(short_pairs)
    yield format_ratio("Neural, 100 pairs of RTE-3 test", seconds, baseline_seconds, is_speedup=True)
    matmul_seconds = _estimate_matmul_seconds(short_pairs)
    yield format_ratio("Neural, the same, against its matrix products alone", seconds, matmul_seconds)
    yield format_ratio("Neural, 32 pairs of about 170 words", *_time_batch_prediction(long_pairs), is_speedup=True)
    inputs = [(pair.text, pair.hypothesis) for pair in short_pairs[::4]]
    seconds = measure_seconds(lambda: [rte.judge(*pair, system="neural") for pair in inputs])
    baseline_seconds = measure_seconds(lambda: [_load_cross_encoder().predict([pair]) for pair in inputs])
    yield format_ratio("Neural, 25 pairs one at a time", seconds, baseline_seconds, is_speedup=True)
    if data_directory:
        yield _benchmark_verify(data_directory)

    usage = measure_process("-m", "rte", "judge", *inputs[0], "--system", "neural")
    directory = str(checkpoint.fetch_checkpoint(checkpoint.DEFAULT_MODEL).directory)
    baseline = measure_process("-c", _BASELINE_SOURCE.format(directory=directory, pair=inputs[0]))
    yield format_ratio("Neural, process start to first verdict", usage.seconds, baseline.seconds)
    yield format_ratio("Neural, peak memory", usage.peak_megabytes / 1e3, baseline.peak_megabytes / 1e3, unit="GB")
