"""The estimator."""

from collections.abc import Mapping
from dataclasses import field, fields
from importlib import import_module
from typing import Any, ClassVar, Self

import numpy as np
from joblib import Memory
from numpy.typing import NDArray
from sklearn.utils import Bunch, Tags
from sklearn.utils.validation import check_is_fitted

from skstance._base.classifier import TINY, Learner
from skstance._input.labels import find_classes, read_labels
from skstance._input.roles import DEFAULT_LABELS, lacks_a_side
from skstance._input.rows import Rows
from skstance._llm.address import check_url, read_key
from skstance._llm.meter import Meter
from skstance._llm.prompt import Codebook, Message, Prompt
from skstance._training.examples import Examples
from skstance._utils.disk import find_folder
from skstance._utils.parameters import Count, CountOrZero, NameOrPath, Positive, parameters


@parameters
class LLMClassifier(Learner):
    """Ask a large language model, through any OpenAI-compatible server.

    ``predict`` sends each distinct row to ``base_url`` once. ``fit`` sends nothing. This needs the
    extra ``llm``.

    Parameters
    ----------
    model : str
        The model's name on the server.
    base_url : str
        The server, such as "http://localhost:11434/v1" for Ollama. Posts go there and nowhere else.
    api_key_variable : str, default="auto"
        The name of the environment variable that holds the key. "auto" is OPENAI_API_KEY for
        OpenAI's own server and, if it is set, SKSTANCE_API_KEY for any other.
    codebook : str or dict, default=None
        Your instructions for coders, or a definition for each class. Without ``y`` and ``labels``,
        a dict's keys are the classes.
    labels : dict, default=None
        What to answer for each role, as in :class:`~skstance.ZeroShotClassifier`.
    n_examples : int, default=6
        How many labelled posts every request shows, if ``fit`` gets ``y``. They are drawn evenly
        from the classes, and **are stored with the model**. With none, and no ``codebook``, three
        of the package's own are shown.
    max_requests : int or None, default=1000
        The most requests that this estimator and its clones pay for in one process. A call that
        needs more is refused before it sends any.
    max_concurrent : int, default=16
        The most requests in flight.
    max_tokens : int, default=4096
        The longest reply, a model's reasoning included. The answer itself takes about ten.
    options : dict, default=None
        More fields for each request, such as ``{"reasoning_effort": "low"}``. They replace ours,
        and None removes one.
    max_retries : int, default=6
        How often a request is repeated after a rate limit, a time-out or a server's error.
    timeout : float, default=600
        The seconds to wait for a reply.
    memory : str, path or joblib.Memory, default=None
        A folder that keeps each answer as it comes, for workers and later runs.
    topic, preprocessor, label_roles, verbose
        As in :class:`~skstance.TOADClassifier`.
    class_weight : dict, default=None
        Posts of a class with weight 0 are not shown as examples. Other weights have no effect.

    Attributes
    ----------
    classes_, label_roles_, topics_, preprocessor_
        As in :class:`~skstance.TOADClassifier`.
    messages_ : list of dict
        The instructions and examples that open each request.

    Examples
    --------
    >>> from skstance import LLMClassifier
    >>> llm = LLMClassifier("qwen3:8b", base_url="http://localhost:11434/v1", topic="trams")
    >>> llm.fit(["More trams, please"]).classes_.tolist()
    ['AGAINST', 'FAVOR', 'NONE']
    """

    model: str = field(kw_only=False)
    base_url: str
    api_key_variable: str = "auto"
    codebook: Codebook = None
    labels: Mapping[str, Any] | None = None
    n_examples: CountOrZero = 6
    max_requests: CountOrZero | None = 1000
    max_concurrent: Count = 16
    max_tokens: Count = 4096
    options: Mapping[str, Any] | None = None
    max_retries: CountOrZero = 6
    timeout: Positive = 600.0
    memory: NameOrPath | Memory | None = None

    _parts: ClassVar = Learner._parts | {"_prompt": Prompt}
    _predicts_in_chunks = False

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Write the prompt, with examples from ``y`` if it is given.

        Parameters
        ----------
        X : list of pairs, array or data frame
            (text, topic) rows, or plain texts where ``topic`` is set.
        y : array-like of shape (n_rows,), default=None
            Labels. Those without a usual name need ``codebook`` or ``label_roles``.
        sample_weight : array-like of shape (n_rows,), default=None
            Rows of weight 0 are left out altogether. Other weights have no effect.

        Returns
        -------
        self
        """
        return self._fit(X, y, sample_weight)

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Return probabilities from the log-probabilities or, without them, 0 and 1."""
        probabilities = super().predict_proba(X)
        return np.where(probabilities > 2 * TINY, probabilities, 0)

    def get_usage(self) -> Bunch:
        """Return what this estimator and its clones have used in this process.

        Returns
        -------
        Bunch
            ``requests``, ``prompt_tokens`` and ``completion_tokens``.
        """
        return Bunch(**self._meter.counts)

    @property
    def messages_(self) -> list[Message]:
        check_is_fitted(self)
        return [dict(message) for message in self._prompt.opening]

    def _name_classes(self, y: Any) -> Mapping[str, Any] | NDArray[Any] | None:
        if self.labels is not None:
            if self.label_roles is not None:
                raise ValueError("labels gives the roles. Leave label_roles unset.")
            return self.labels
        if isinstance(self.codebook, Mapping):
            named = [*self.codebook, *([] if y is None else read_labels(y))]
            if len(classes := find_classes(read_labels(named, name="codebook"))[0]) < 2:
                raise ValueError("codebook must define every class, and there must be two or more.")
            return classes
        if y is None and self.label_roles is not None:
            raise ValueError("label_roles describes y or a codebook. With neither, leave it unset.")
        is_short = y is not None and self.label_roles is None and lacks_a_side(y)
        return DEFAULT_LABELS if y is None or is_short else None

    def _learn(self, examples: Examples) -> None:
        # Now, and not after other slow work.
        import_module("skstance._llm.server")
        check_url(self.base_url)
        read_key(self.base_url, self.api_key_variable)
        self._prompt = Prompt.write(self.classes_, self.label_roles_, self.codebook)
        shown = np.flatnonzero(examples.weights)
        rows, labels = examples.rows.take(shown), examples.labels[shown]
        self._prompt.add_examples(rows, labels, self.n_examples)
        if len(self._prompt.opening) == 1 and not self.codebook:
            self._prompt.add_own_examples(self.label_roles_)

    def _describe(self) -> dict[str, Any]:
        system, *examples = self._prompt.opening
        return {"instructions": system["content"], "n_examples": len(examples) // 2}

    def _reads_context(self) -> bool:
        return True

    def _run(self, rows: Rows, field: str) -> NDArray[np.float32]:
        from skstance._llm.asking import Asker
        from skstance._llm.server import Settings

        check_url(self.base_url)
        given = {one.name: getattr(self, one.name) for one in fields(Settings)}
        given["options"] = self.options or {}
        settings = Settings(**given)
        # A cache of their own, so that an encoder's rows never push answers out.
        folder = (found := find_folder(self.memory)) and found / "skstance-answers"
        asker = Asker(
            self._prompt, settings, self._meter, folder, self.max_concurrent, self.verbose
        )
        return np.log(asker.answer(self._prompt.write_posts(rows)) + TINY).astype(np.float32)

    def __post_init__(self) -> None:
        self._meter = Meter()

    def __sklearn_clone__(self) -> Self:
        twin = super().__sklearn_clone__()
        twin._meter = self._meter
        return twin

    def __getstate__(self) -> dict[str, Any]:
        return {name: one for name, one in super().__getstate__().items() if name != "_meter"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state | {"_meter": Meter()})

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = False
        # It cannot learn scikit-learn's tables of numbers from a few examples.
        tags.classifier_tags.poor_score = True
        return tags
