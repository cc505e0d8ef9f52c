import pytest

from tests.mistakes.plant import ROOT, edited, listed


@pytest.mark.parametrize("mistake", listed(), ids=lambda mistake: mistake["name"])
def test_mistake_can_still_be_planted(mistake):
    for path, text in edited(mistake, ROOT).items():
        assert text != path.read_text("utf-8")
        compile(text, path, "exec")
