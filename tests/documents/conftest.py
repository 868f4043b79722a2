import pytest

from rte.documents.loading import coerce_documents
from rte.documents.statements import extract_statements


@pytest.fixture
def read_statements():
    """Return a function that loads a source, and returns the text that a system receives for each statement."""

    def read_source(source):
        texts = coerce_documents(source, "source").texts.values()
        return [" ".join(item.standalone_text.split()) for text in texts for item in extract_statements(text)]

    return read_source
