import nbformat
import pytest
from nbclient import NotebookClient

import rte
from rte.resources import cache_directory

MARKUP = "<b>Owls</b> & <script>x</script> sing"
LEXICAL_OPTIONS = {"system": "lexical"}
RESULT_FACTORIES = {
    "judge": lambda: rte.judge(MARKUP, MARKUP, **LEXICAL_OPTIONS),
    "predict": lambda: rte.predict("starter", **LEXICAL_OPTIONS),
    "evaluate": lambda: rte.evaluate("starter"),
    "tune": lambda: rte.tune("starter"),
    "ablate": lambda: rte.ablate("starter"),
    "compare": lambda: rte.compare("starter", "lexical", "commitments"),
    "errors": lambda: rte.find_errors([(MARKUP, MARKUP, "no")]),
    "slices": lambda: rte.slices("starter"),
    "probe": lambda: rte.probe("starter"),
    "verify": lambda: rte.verify("Owls sing.", "Owls sing. " * 50, **LEXICAL_OPTIONS),
    "batch": lambda: rte.verify_batch([{"source": "Owls sing.", "answer": MARKUP}], **LEXICAL_OPTIONS),
    "search": lambda: rte.search("Owls sing.", MARKUP, **LEXICAL_OPTIONS),
    "commitments": lambda: rte.commitments("Ruiz, a lawyer, won."),
}


@pytest.mark.parametrize("name", RESULT_FACTORIES)
def test_result_has_repr_html_and_frame(name):
    result = RESULT_FACTORIES[name]()
    assert len(repr(result)) < 400
    assert result._repr_html_() and "<script" not in result._repr_html_()
    assert not result.to_frame().empty


def test_evaluate_accepts_tuples_and_dicts(starter_pairs):
    tuples = [(pair.text, pair.hypothesis, pair.label) for pair in starter_pairs]
    dicts = ({"Premise": text, "hypothesis": hypothesis, "label": label} for text, hypothesis, label in tuples)
    assert rte.evaluate(tuples).confusion == rte.evaluate(dicts).confusion == rte.evaluate(starter_pairs).confusion
    with pytest.raises(rte.InputError, match="item 2"):
        rte.evaluate([tuples[0], ("alone",)])


@pytest.mark.slow
def test_example_notebook_executes():
    notebook = nbformat.read(cache_directory.get_bundled_path("examples/own_system.ipynb"), as_version=4)
    assert "swap roles" in str(NotebookClient(notebook, timeout=300).execute())
