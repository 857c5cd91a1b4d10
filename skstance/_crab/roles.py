"""Evidence of the classes' roles before training, which negated copies need."""

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from skstance._encoder.reader import Reader
from skstance._encoder.runtime import Runtime
from skstance._input.roles import Roles
from skstance._input.rows import Rows
from skstance._language.wording import Wording
from skstance._training.examples import Examples
from skstance._training.role_probes import ask_probes

_ROWS_PER_CLASS = 100


def ask_linear_model(
    examples: Examples, reader: Reader, wording: Wording, runtime: Runtime, candidates: list[Roles]
) -> NDArray[np.float64]:
    """Put the probes to a linear model on the frozen entailment encoder."""

    def read(rows: Rows) -> NDArray[np.float32]:
        premises = wording.write_premises(rows.texts)
        return reader.read_vectors(premises, wording.write_hypotheses(rows.topics), runtime)

    rows = np.random.default_rng(0).permutation(examples.labeled_training_rows())
    by_class = [rows[examples.labels[rows] == label] for label in range(len(examples.classes))]
    if not reader.encoder.reads_entailment or not all(map(len, by_class)):
        return np.zeros(len(candidates))
    rows = np.concatenate([part[:_ROWS_PER_CLASS] for part in by_class])
    model = LogisticRegression(C=0.01, class_weight="balanced", max_iter=1000)
    model.fit(read(examples.rows.take(rows)), examples.labels[rows])
    return ask_probes(lambda probes: model.predict_log_proba(read(probes)), candidates)
