import numpy as np
import openpyxl
import pandas as pd
import pytest

CLASSES = np.array(["AGAINST", "FAVOR", "NONE"])


@pytest.fixture
def scored():
    """What `annotate` gives, and the `true` stances. The model is surer where it is right."""
    rng, n = np.random.default_rng(0), 1200
    true = rng.choice(3, n, p=[0.2, 0.5, 0.3])
    chances = rng.dirichlet([0.3] * 3, n) + np.eye(3)[true] * rng.exponential(3, (n, 1))
    chances /= chances.sum(1, keepdims=True)
    words = ["".join(rng.choice(list("abcdefghij"), 8)) for _ in range(n)]
    posts = {
        "body": [f"{one} {one[::-1]} {one.upper()}s {one}y" for one in words],
        "topic": "trams",
    }
    return pd.DataFrame(posts).assign(
        party=np.where(np.arange(n) < 100, "small", "large"),
        true=CLASSES[true],
        stance=CLASSES[chances.argmax(1)],
        **{f"probability_{one}": chances[:, at] for at, one in enumerate(CLASSES)},
        problem=None,
    )


@pytest.fixture
def code(scored):
    """Fill in a sheet with the true stances, or with `changes` by row, and save it as `name`."""

    def fill(path, name, changes=None):
        book, true = (
            openpyxl.load_workbook(path),
            dict(zip(scored["body"], scored["true"], strict=True)),
        )
        for at, (*_, post, label, _) in enumerate(book["Posts"].iter_rows(min_row=2)):
            label.value = (changes or {}).get(at, true[post.value])
        book.save(path.with_name(name))
        return path.with_name(name)

    return fill
