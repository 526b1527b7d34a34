import re

from railnb.publish import glossary


def test_every_term_is_taught_somewhere():
    assert set(glossary.entries().values()) == set(glossary.taught_in())
    assert re.search(
        r'id="term-cell" href="../notebooks/toolbox.html#defined-cell"', glossary.page()
    )


def test_terms_are_linked_once_and_never_inside_formulas_or_code():
    text = glossary.linked(
        "## MAE\n$MAE$ `MAE` [MAE](x.md) MAE, MAE, **folds**, **By hand.**", set()
    )
    assert re.findall(r'#term-(\w+)"', text) == ["mae", "fold"]
    assert text.startswith("## MAE\n$MAE$ `MAE` [MAE](x.md) <a ")
