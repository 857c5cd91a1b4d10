import io

import pytest

from skstance._utils import progress
from skstance.embeddings import clear_cache


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(
    ("verbose", "stream", "is_long", "shown"),
    [
        ("auto", Terminal, True, True),
        ("auto", Terminal, False, False),
        ("auto", io.StringIO, True, False),
        (False, Terminal, True, False),
        (True, io.StringIO, False, True),
    ],
)
def test_bars_show_for_long_work_on_a_terminal(
    toad, posts, make_encoder, tmp_path, monkeypatch, verbose, stream, is_long, shown
):
    model = toad(encoder=make_encoder(tmp_path), verbose=verbose)
    clear_cache()
    output = stream()
    monkeypatch.setattr("sys.stderr", output)
    monkeypatch.setattr(progress, "_SECONDS_BEFORE_SHOWING", 0 if is_long else 1e6)
    model.fit(*posts)
    if shown:
        assert "Encoding" in output.getvalue()
        assert "Training" in output.getvalue()
    else:
        assert not output.getvalue()
