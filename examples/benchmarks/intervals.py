"""How often 95% intervals hold the truth in hard designs, and how wide they are.

A post is drawn by its true stance from real pairs of label and prediction: `ZeroShotClassifier()`'s
on 1,000 SemEval tweets or, for the good teacher, an LLM's recorded answers on MPCHI and Emergent.
"""

from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
from common import DATA, Results, parse_arguments
from real_posts import read_set
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from skstance import ZeroShotClassifier
from skstance.metrics import compare_shares, estimate_regression, estimate_shares, estimate_trend
from skstance.study import draw_sample

CLASSES = ["AGAINST", "FAVOR", "NONE"]
N_POSTS, N_LABELS, N_WEEKS, N_SAMPLES = 3000, 150, 12, 150
SMOOTH = expit(-1 + np.linspace(0, 1.2, N_WEEKS) + 0.3 * np.sin(np.linspace(0, 3, N_WEEKS)))


@dataclass(frozen=True)
class Design:
    weeks: tuple[float, ...] = tuple(SMOOTH)  # the share in favor, on the left
    has_authors: bool = False
    has_retweets: bool = False
    strategy: str = "random"
    by: str | None = None
    errs_by_party: bool = False
    is_llm: bool = False

    def share(self, week: np.ndarray, is_right: np.ndarray) -> np.ndarray:
        return expit(logit(np.take(self.weeks, week)) + 0.6 * is_right)


DESIGNS = {
    "plain": Design(),
    "authors": Design(has_authors=True),
    "retweets": Design(has_retweets=True),
    "rare": Design(weeks=tuple(SMOOTH / 10)),
    "uncertain": Design(strategy="uncertain"),
    "by-group": Design(by="size"),
    "errors-by-party": Design(errs_by_party=True),
    "jump": Design(weeks=(0.25,) * 7 + (0.6, 0.5) + (0.3,) * 3),
    "good-teacher": Design(is_llm=True),
}


@cache
def read_predictions(is_llm: bool, folder: Path) -> list[np.ndarray]:
    """Return real predictions, by the true class."""
    if is_llm:
        rows = pd.concat(pd.read_csv(DATA / f"dev/{one}.csv.gz") for one in ("mpchi", "emergent"))
        rows = rows.dropna(subset="llm_stance")
        table = pd.get_dummies(rows["llm_stance"])[CLASSES].to_numpy(float)
    else:
        rows = read_set("SemEval", is_dev=True)
        table = ZeroShotClassifier(memory=folder).fit(rows).predict_proba(rows)
    return [table[rows["stance"] == label] for label in CLASSES]


def draw_posts(design: Design, real: list[np.ndarray], rng: np.random.Generator) -> pd.DataFrame:
    """Pareto sizes: the most prolific author, or the most copied text, often has a tenth of all."""
    sizes = np.minimum(1 + rng.pareto(1.2, N_POSTS), N_POSTS / 4).astype(int)
    unit = np.repeat(np.arange(N_POSTS), sizes)[:N_POSTS]
    # A text is numbered by its first row, from which the copies take their values.
    text = np.searchsorted(unit, unit) if design.has_retweets else np.arange(N_POSTS)
    author = unit if design.has_authors else text
    week, is_right = rng.integers(N_WEEKS, size=N_POSTS)[text], (rng.random(N_POSTS) < 0.5)[author]
    # Seven posts in ten follow their author's own leaning.
    leaning = np.where(rng.random(N_POSTS) < 0.7, rng.random(N_POSTS)[author], rng.random(N_POSTS))[
        text
    ]
    favor = design.share(week, is_right)
    true = np.where(leaning < favor, 1, np.where(leaning < (1 + favor) / 2, 0, 2))
    seen = np.where(
        design.errs_by_party & is_right & (true == 2) & (rng.random(N_POSTS) < 0.6), 1, true
    )
    chances = np.zeros((N_POSTS, 3))
    for label, pool in enumerate(real):
        chances[seen == label] = rng.choice(pool, (seen == label).sum())
    posts = pd.DataFrame(chances[text], columns=[f"probability_{one}" for one in CLASSES])
    return posts.assign(
        text=[f"post {n}" for n in text],
        topic="a topic",
        author=author,
        week=week,
        right=is_right.astype(int),
        size=np.where(chances[text, 2] > 0.6, "small", "large"),
        true=np.take(CLASSES, true),
    )


def simulate(design: Design, seed: int, folder: Path) -> dict[str, float]:
    rng, real, found = np.random.default_rng(seed), read_predictions(design.is_llm, folder), []
    left, right = (design.share(np.arange(N_WEEKS), side) for side in (0, 1))
    for _ in range(N_SAMPLES):
        posts = draw_posts(design, real, rng)
        sample = draw_sample(
            posts,
            N_LABELS,
            by=design.by,
            strategy=design.strategy,
            random_state=rng.integers(2**31),
        )
        # Labels are copied onto retweets.
        y = posts["true"].where(posts["text"].isin(sample["text"]))
        X = posts if design.has_retweets else posts.drop(columns="text")
        data = posts.filter(like="probability").set_axis(CLASSES, axis=1), X, y
        weights = posts["text"].map(sample.set_index("text")["sampling_weight"])
        options = {"cluster": "author" if design.has_authors else None, "sample_weight": weights}
        regress = partial(estimate_regression, *data, formula="FAVOR ~ right", **options)
        gap, log_odds = right.mean() - left.mean(), logit(right.mean()) - logit(left.mean())
        tables = {
            "share": (estimate_shares(*data, **options), (left + right).mean() / 2),
            "difference": (compare_shares(*data, by="right", **options), gap),
            "trend": (estimate_trend(*data, time="week", **options), (left + right) / 2),
            "linear": (regress(), gap),
            "logistic": (regress(family="logistic"), log_odds),
        }
        for name, (table, truth) in tables.items():
            is_wanted = table.index.get_level_values(-1).isin(["FAVOR", "right"])
            part = table[is_wanted].reset_index(drop=True).assign(truth=truth).dropna(subset="low")
            found.append(
                part.assign(
                    name=name,
                    covers=part["truth"].between(part["low"], part["high"]),
                    width=part["high"] - part["low"],
                    alone=part["labels_only_high"] - part["labels_only_low"],
                )
            )
    found = pd.concat(found).reset_index(names="week")
    groups, weeks = found.groupby("name"), found.query("name == 'trend'").groupby("week")["covers"]
    widths = groups["width"].median() / groups["alone"].median()
    given = found.query("week == 0")["name"].value_counts() / N_SAMPLES
    return (
        groups["covers"].mean().to_dict()
        | widths.add_prefix("width of ").to_dict()
        | {"points of share": groups["width"].median()["share"]}
        | weeks.mean().add_prefix("week ").to_dict()
        | {"least share with an interval": given.min()}
    )


def compare_with_ppi_python(folder: Path) -> pd.DataFrame:
    import ppi_py

    # It finds its starting values with an argument that scikit-learn no longer has.
    ppi_py.ppi.LogisticRegression = lambda **_: LogisticRegression(alpha=1e-9, fit_intercept=False)

    posts, n = draw_posts(Design(), read_predictions(False, folder), np.random.default_rng(0)), 500
    predicted, rows = posts.filter(like="probability").set_axis(CLASSES, axis=1), {}
    design = np.split(np.c_[np.ones(N_POSTS), posts[["right", "week"]]], [n])
    guesses = np.split(predicted["FAVOR"].to_numpy(), [n])
    data = (
        design[0],
        (posts["true"][:n] == "FAVOR").to_numpy(float),
        guesses[0],
        design[1],
        guesses[1],
    )
    for family, name in [("linear", "ols"), ("logistic", "logistic")]:
        y = posts["true"].where(posts.index < n)
        ours = estimate_regression(
            predicted, posts, y, formula="FAVOR ~ right + week", family=family
        )
        low, high = getattr(ppi_py, f"ppi_{name}_ci")(*data, alpha=0.05)
        rows[family] = ours[["low", "high"]].droplevel(0).assign(ppi_low=low, ppi_high=high)
    return pd.concat(rows)


def main() -> None:
    arguments = parse_arguments(__doc__, list(DESIGNS))
    results = Results(arguments.output / "intervals.jsonl")
    for name in arguments.models:
        for seed in arguments.seeds:
            results.run(
                partial(simulate, DESIGNS[name], seed, arguments.output), model=name, seed=seed
            )
    means = pd.DataFrame(results.used).groupby("model", sort=False).mean().drop(columns="seed")
    weeks = means.filter(like="week ")
    summary = means.drop(columns=weeks.columns).assign(worst_week=weeks.min(axis=1))
    print((100 * summary).to_markdown(floatfmt=".1f"))
    print(compare_with_ppi_python(arguments.output).round(3))


if __name__ == "__main__":
    main()
