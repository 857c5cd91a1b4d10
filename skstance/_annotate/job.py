"""The public function."""

import hashlib
import os
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.exceptions import NotFittedError
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted

from skstance._annotate.checkpoint import Chunk, digest_model, open_checkpoint
from skstance._base.answers import ask
from skstance._base.classifier import Classifier
from skstance._base.composite import list_unset_seeds
from skstance._input.columns import PROBABILITY_PREFIX, PROBLEM_COLUMN, Column, free_name
from skstance._input.layout import TEXT_NOTE, Layout, as_pandas
from skstance._utils.messages import one_tally, warn_of_rows
from skstance._utils.parameters import Verbose
from skstance._utils.progress import progress_bar

# Enough to fill an encoder's batches, and under a minute's work to lose.
_ROWS_PER_CHUNK = 1024


def annotate(
    model: Any,
    posts: Any,
    *,
    topics: str | Sequence[str] | None = None,
    text_column: Column | None = None,
    topic_column: Column | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    verbose: Verbose = "auto",
) -> Any:
    """Give every post a stance on every topic, and keep its other columns.

    Each distinct text is read once. A row that has no text, or that an LLM gives no answer on, is
    marked and passed over.

    Parameters
    ----------
    model : classifier
        With ``predict_proba``. If it is not fitted and needs no labels, **it is fitted here**, on
        some 25,000 of the posts, and any ``random_state`` that is None becomes 0.
    posts : data frame, texts or (text, topic) pairs
        A ``context`` column is read too. A Dask frame gives a Dask frame, which the workers fill.
    topics : str or list of str, default=None
        None takes each post's own topic, or else the model's ``topic``.
    text_column, topic_column : str or int, default=None
        Those columns' names, or numbers from 0. None finds them.
    checkpoint : str or path, default=None
        A file that keeps the answers as they come, and no text; with Dask, a folder that the
        workers see. The same call then goes on where it stopped. That of another model, or of
        other posts, is refused.
    verbose : "auto" or bool, default="auto"
        Whether to show progress and the time left. "auto" does in a terminal or a notebook.

    Returns
    -------
    pandas.DataFrame
        A row for each post and topic: the columns of ``posts``, then ``topic``, ``stance``, a
        ``probability_<class>`` for each class, and ``problem``, which says why a row has no stance.
        A column of yours with one of these names gets the suffix ``_original``. With several
        topics the index is new, and one that had a name becomes a column.

    Examples
    --------
    >>> from skstance import ZeroShotClassifier, annotate
    >>> posts = ["Night trains are wonderful", None]
    >>> scored = annotate(ZeroShotClassifier(), posts, topics=["night trains"])
    >>> scored["stance"][0], scored["problem"][1]
    ('FAVOR', 'no text')
    """
    if not hasattr(model, "predict_proba"):
        raise TypeError(f"model must be a classifier with predict_proba, got {model!r:.80}.")
    is_lazy = hasattr(posts, "map_partitions")
    start = posts.get_partition(0).compute() if is_lazy else as_pandas(posts)
    layout = Layout.find(start, topics, text_column, getattr(model, "topic", None), topic_column)
    if not _is_fitted(model):
        parts = posts.map_partitions(layout.sample, meta=start[:0]).compute() if is_lazy else start
        model.set_params(**dict.fromkeys(list_unset_seeds(model), 0))
        model.fit(layout.cross(layout.sample(parts)).as_frame(), None)
    path = None if checkpoint is None else Path(checkpoint).expanduser()
    job = _Job(layout, path, digest_model(model) if path else "", verbose)
    if not is_lazy:
        return job.run(start, model)
    from dask import delayed

    # One task holds the model, so that it travels to each worker once.
    shared, empty = delayed(model, traverse=False), replace(job, path=None).run(start[:0], model)
    scored = posts.map_partitions(job.run_partition, shared, meta=empty)
    return scored.clear_divisions()


def _is_fitted(model: Any) -> bool:
    try:
        check_is_fitted(model)
    except NotFittedError:
        if get_tags(model).target_tags.required and not hasattr(model, "steps"):
            raise NotFittedError(f"{type(model).__name__} needs labels. Fit it first.") from None
        return False
    return True


@dataclass(frozen=True)
class _Job:
    layout: Layout
    path: Path | None
    model_digest: str
    verbose: Verbose

    def run_partition(
        self, posts: pd.DataFrame, model: Any, partition_info: Any = None
    ) -> pd.DataFrame:
        path = self.path and self.path / f"{partition_info['number']}.sqlite"
        return replace(self, path=path, verbose=False).run(posts, model)

    def run(self, posts: pd.DataFrame, model: Any) -> pd.DataFrame:
        layout, classes = self.layout, np.asarray(model.classes_)
        hashes, problems = layout.survey(posts)
        readable = np.flatnonzero(pd.isna(problems))
        codes, distinct = pd.factorize(hashes[readable])
        firsts = readable[np.unique(codes, return_index=True)[1]]
        if isinstance(model, Classifier):
            own = posts.iloc[firsts, layout.topic].unique() if layout.topic is not None else []
            model._check_topics([*layout.topics, *map(str, own)])
        digest = hashlib.sha256(distinct.tobytes() + repr(layout.topics).encode()).hexdigest()
        answers, reasons = self._answer(posts, firsts, model, digest)

        # The row after the answers is that of posts with none.
        shape = len(posts), layout.n_topics
        at = np.full(shape, len(answers) - 1)
        at[readable] = codes[:, None] * layout.n_topics + np.arange(layout.n_topics)
        probabilities, problems = answers[at.ravel()], np.repeat(problems, layout.n_topics)
        failed = np.flatnonzero(np.isin(at, list(reasons)))
        problems[failed] = [reasons[one] for one in at.ravel()[failed]]
        warn_of_rows(len(failed), f"got no answer. The column {PROBLEM_COLUMN!r} says why.")
        best = np.where(pd.isna(problems), probabilities.argmax(1), -1)
        return self._join(
            posts,
            {
                "stance": pd.array(classes.tolist()).take(best, allow_fill=True),
                **{
                    f"{PROBABILITY_PREFIX}{one}": probabilities[:, n]
                    for n, one in enumerate(classes)
                },
                PROBLEM_COLUMN: pd.array(problems, dtype="str"),
            },
        )

    def _answer(
        self, posts: pd.DataFrame, firsts: NDArray[np.intp], model: Any, digest: str
    ) -> Chunk:
        """Return the answers on these posts, topic by topic, and then a row of NaN."""
        n_topics, reasons = self.layout.n_topics, dict[int, str]()
        answers = np.full((len(firsts) * n_topics + 1, len(model.classes_)), np.nan)
        size = max(_ROWS_PER_CHUNK // n_topics, 1)
        with (
            open_checkpoint(self.path, self.model_digest, digest)
            if self.path
            else nullcontext() as saved,
            one_tally(),
            progress_bar("Annotating", len(answers) - 1, "row", self.verbose) as bar,
        ):
            for start in range(0, len(firsts), size):
                chosen, first = firsts[start : start + size], start * n_topics
                part = answers[first : first + len(chosen) * n_topics]
                if chunk := saved and saved.read(start, part.shape):
                    # They took no time, and must not shorten the estimate.
                    bar.total -= len(part)
                else:
                    chunk = ask(model, self.layout.cross(posts.iloc[chosen]), "the model")[1:]
                    if saved:
                        saved.write(start, chunk)
                    bar.update(len(part))
                part[:] = chunk[0]
                reasons |= {first + row: why for row, why in chunk[1].items()}
        return answers, reasons

    def _join(self, posts: pd.DataFrame, added: dict[str, Any]) -> pd.DataFrame:
        topics, topic_at, n_columns = self.layout.topics, self.layout.topic, posts.shape[1]
        if len(topics) > 1:
            is_lost = not any(posts.index.names) or set(posts.index.names) <= set(posts.columns)
            posts = posts.take(np.repeat(np.arange(len(posts)), len(topics)))
            posts = posts.reset_index(drop=is_lost, allow_duplicates=True)
        if topic_at is None:
            added = {
                "topic": pd.array(topics, dtype="str").take(np.arange(len(posts)) % len(topics))
            } | added
        elif posts.columns[topic_at] != "topic":
            added = {"topic": posts.iloc[:, topic_at].array} | added
        taken = [*added, *posts.columns]
        posts = posts.rename(columns={name: free_name(name, taken) for name in added})
        # For the tools that take this frame, where the texts have an unusual name.
        posts.attrs[TEXT_NOTE] = posts.columns[self.layout.text + posts.shape[1] - n_columns]
        return posts.assign(**added)
