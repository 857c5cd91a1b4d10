"""How often 95% intervals from 100 labels cover the true shares, and how wide they are.

Each SemEval topic's tweets, drawn with repeats, stand for a larger set of posts.
"""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from common import Results, parse_arguments
from scipy import sparse
from scipy.stats import binomtest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from skstance import ZeroShotClassifier
from skstance.datasets import fetch_semeval2016
from skstance.metrics import estimate_shares

N_ROWS, N_LABELS = 3000, 100
RARE = "Climate Change is a Real Concern"
# Each design's count of samples for each topic and seed.
DESIGNS = {
    "probabilities": 400,
    "labels": 200,
    "weighted": 200,
    "cross-fitted": 200,
    "not-cross-fitted": 20,
    "cross-fitted-zero-shot": 70,
}


def simulate(design: str, topic: str, seed: int, cache: Path) -> dict[str, float]:
    rows = fetch_semeval2016().frame.query("topic == @topic")
    rows = rows.sample(N_ROWS, replace=True, random_state=seed, ignore_index=True)
    zero_shot = ZeroShotClassifier(memory=cache).fit(rows)
    predicted = pd.DataFrame(zero_shot.predict_proba(rows), columns=zero_shot.classes_)
    # Enough words to learn every label by heart, which is when reusing labels misleads.
    words = TfidfVectorizer().fit_transform(rows["text"])
    features = sparse.hstack([predicted.to_numpy(), words], format="csr")
    learner = LogisticRegression(alpha=0.1, solver="newton-cg", tol=1e-2)
    # The weighted design labels posts that are predicted neutral a third as often.
    chances = np.where((predicted.idxmax(axis=1) == "NONE") & (design == "weighted"), 1, 3)
    chances = N_LABELS * chances / chances.sum()
    truth = rows["stance"].value_counts(normalize=True).sort_index()

    rng, tables = np.random.default_rng(seed), []
    for _ in range(DESIGNS[design]):
        sample = rng.choice(N_ROWS, N_LABELS, replace=False, p=chances / N_LABELS)
        y = rows["stance"][sample].reindex(rows.index)
        if design == "not-cross-fitted":
            learner.fit(features[sample], y[sample])
            predicted = pd.DataFrame(learner.predict_proba(features), columns=learner.classes_)
        model, X = {
            "labels": (predicted.idxmax(axis=1), None),
            "cross-fitted": (learner, features),
            "cross-fitted-zero-shot": (ZeroShotClassifier(memory=cache), rows),
        }.get(design, (predicted, None))
        options = {"groups": [0] * N_ROWS, "sample_weight": 1 / chances, "repeats": "keep"}
        table = estimate_shares(model, X, y, **options)
        table = table.droplevel(0).reindex(truth.index)
        counts = y.value_counts().reindex(truth.index, fill_value=0)
        table["alone"] = WILSON_WIDTHS[counts]
        table["covers"] = (table["low"] <= truth) & (truth <= table["high"])
        tables.append(table)
    table = pd.concat(tables)
    return table.groupby(level=0)["covers"].mean().to_dict() | {
        "width": (table["high"] - table["low"]).mean() / table["alone"].mean(),
        "bias_of_counting": (table["predicted_share"] - truth[table.index]).abs().mean(),
    }


WILSON_WIDTHS = np.array(
    [np.ptp(binomtest(k, N_LABELS).proportion_ci(method="wilson")) for k in range(N_LABELS + 1)]
)


def compare_with_ppi_python(cache: Path) -> pd.DataFrame:
    from ppi_py import ppi_mean_ci, ppi_mean_pointestimate

    rows = fetch_semeval2016().frame.sample(frac=1, random_state=0, ignore_index=True)
    model, n = ZeroShotClassifier(memory=cache).fit(rows), 500
    predicted = pd.DataFrame(model.predict_proba(rows), columns=model.classes_)
    ours = estimate_shares(predicted, y=rows["stance"].where(rows.index < n)).droplevel(0)
    for stance, column in predicted.items():
        data = (rows["stance"][:n] == stance).to_numpy(float), *np.split(column.to_numpy(), [n])
        theirs = ppi_mean_pointestimate(*data), *ppi_mean_ci(*data, alpha=0.05)
        ours.loc[stance, ["ppi_share", "ppi_low", "ppi_high"]] = np.ravel(theirs)
    return ours[["share", "ppi_share", "low", "ppi_low", "high", "ppi_high"]]


def main() -> None:
    arguments = parse_arguments(__doc__, list(DESIGNS))
    results = Results(arguments.output / "shares.jsonl")
    topics = sorted(set(fetch_semeval2016().frame["topic"]))
    for design in arguments.models:
        for topic in [RARE] if design == "cross-fitted-zero-shot" else topics:
            for seed in arguments.seeds:
                measure = partial(simulate, design, topic, seed, arguments.output)
                results.run(measure, model=design, seed=seed, topic=topic)
    means = pd.DataFrame(results.used).groupby(["model", "topic"], sort=False).mean()
    coverage = means[["AGAINST", "FAVOR", "NONE"]].stack().groupby("model", sort=False)
    summary = coverage.agg(["mean", "min"]).assign(rare=means["AGAINST"].xs(RARE, level="topic"))
    print(summary.join(means[["width", "bias_of_counting"]].groupby("model").mean()).round(3))
    print(compare_with_ppi_python(arguments.output).round(3))


if __name__ == "__main__":
    main()
