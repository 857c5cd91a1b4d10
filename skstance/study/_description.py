"""A record of the method, for a paper and its reviewers."""

import json
import platform
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

from sklearn.utils.validation import check_is_fitted

from skstance import __version__
from skstance._base.record import Record, record_model
from skstance._language.methods import write_methods

_LIBRARIES = "numpy", "scikit-learn", "torch", "transformers", "skorch"


@dataclass(frozen=True)
class Description:
    text: str
    citations: list[str]
    record: Record

    def __str__(self) -> str:
        return "\n\n".join([self.text, *self.citations])

    def to_json(self) -> str:
        return json.dumps(self.record, indent=2, ensure_ascii=False)


def describe(model: Any) -> Description:
    """Return a methods paragraph, what to cite, and a record of what shapes the answers.

    Call it on the machine that predicts, since the precision and the versions are that one's.

    Parameters
    ----------
    model : fitted classifier, pipeline or search
        Of a :class:`~skstance.DistilledClassifier`, the teacher is described too.

    Returns
    -------
    Description
        With ``text``, ``citations`` and ``record``; ``to_json()`` gives the last as JSON. That has
        the parameters, the encoders and their revisions, the templates and each topic's hypothesis,
        the precision, an LLM's instructions, and the libraries' versions. It has no post.

    Examples
    --------
    >>> from skstance import ZeroShotClassifier
    >>> from skstance.study import describe
    >>> model = ZeroShotClassifier(topic="Are zoos cruel?").fit(["They are"])
    >>> describe(model).record["model"]["hypotheses"]
    {'Are zoos cruel?': 'The author believes that Zoos are cruel.'}
    """
    check_is_fitted(model)
    versions = {"skstance": __version__, "python": platform.python_version()}
    versions |= {name: version(name) for name in _LIBRARIES}
    text, citations = write_methods(record := record_model(model), __version__)
    return Description(text, citations, {"model": record, "versions": versions, "cite": citations})
