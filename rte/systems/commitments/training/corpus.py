"""Loads unlabelled text for mining paraphrases and generating training pairs."""

import re
from collections.abc import Iterable, Iterator

from rte.nlp.sentence_splitting import split_sentences
from rte.resources import corpora

_BROWN_TAG_PATTERN = re.compile(r"/\S+")


def load_news_documents() -> Iterator[str]:
    """Read NLTK's Reuters and ABC corpora and the press sections of the Brown corpus, downloading them if needed.

    Yields:
        The plain text of each document.

    Raises:
        ResourceError: A corpus cannot be downloaded.
    """
    for path in sorted(corpora.ensure_corpus("reuters").glob("t*/*")):
        _headline, _, body = path.read_text(encoding="latin-1").partition("\n")
        yield " ".join(re.sub(r"&lt;[A-Z.]{1,9}>|&lt;|>", "", body).split())
    for path in sorted(corpora.ensure_corpus("abc").glob("*.txt")):
        yield from path.read_text(encoding="cp1252", errors="replace").splitlines()
    for path in sorted(corpora.ensure_corpus("brown").glob("c[abc]??")):
        text = " ".join(_BROWN_TAG_PATTERN.sub("", path.read_text(encoding="ascii")).split())
        yield re.sub(r" ([,.;:?!])", r"\1", text.replace("`` ", '"').replace(" ''", '"'))


def extract_distinct_sentences(documents: Iterable[str]) -> list[str]:
    """Split documents into sentences and deduplicate them, so that a reprinted story counts once.

    Args:
        documents: Plain text.

    Returns:
        The sentences of 4 to 45 words that are not all upper case, in order of first occurrence.
    """
    sentences = dict.fromkeys(text[start:end] for text in documents for start, end in split_sentences(text))
    return [sentence for sentence in sentences if 4 <= len(sentence.split()) <= 45 and not sentence.isupper()]
