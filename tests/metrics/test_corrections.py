"""Authors, copies, differences, trends and regressions. The benchmarks simulate far more."""

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier

from skstance.metrics import compare_shares, estimate_regression, estimate_shares, estimate_trend
from skstance.metrics._cross_fitting import predict_unseen

N = 2400
WEEKS = np.linspace(0.2, 0.6, 12)


def draw(seed, shares=WEEKS, n_labels=150, authors=None):
    """The parties do not differ, but the model takes more posts on the right for FAVOR."""
    rng, week, is_right = np.random.default_rng(seed), np.arange(N) % 12, np.arange(N) // 12 % 2
    authors = np.arange(N) if authors is None else authors
    true = rng.random(N)[authors] < np.take(shares, week)
    guessed = (true & (rng.random(N) < 0.93)) | (rng.random(N) < 0.05 + 0.25 * is_right)
    dates = pd.Timestamp("2024-01-01") + pd.to_timedelta(7 * week + rng.integers(7, size=N), "D")
    X = pd.DataFrame({"text": [f"post {n}" for n in range(N)], "topic": "trams", "author": authors})
    X = X.assign(date=dates, week=week, party=np.where(is_right, "right", "left"))
    true, guessed = (pd.Series(np.where(one, "FAVOR", "AGAINST")) for one in (true, guessed))
    return guessed, X.assign(true=true), true.sample(n_labels, random_state=seed).reindex(X.index)


def favor(table):
    return table.xs("FAVOR", level="stance")


def covers(table, truth):
    return ((table["low"] <= truth) & (truth <= table["high"])).to_numpy()


def width(table, prefix=""):
    return (table[f"{prefix}high"] - table[f"{prefix}low"]).to_numpy()


def test_prolific_authors_need_and_get_wider_intervals():
    authors = np.where(np.arange(N) < N * 0.7, np.arange(N) % 12, np.arange(N))
    samples = [draw(seed, [0.4] * 12, authors=authors) for seed in range(40)]
    plain, clustered = (
        np.mean([covers(favor(estimate_shares(*one, cluster=name)), 0.4) for one in samples])
        for name in (None, "author")
    )
    assert plain < 0.7 < 0.92 <= clustered


def test_each_author_can_count_once():
    _, X, _ = draw(0, authors=np.maximum(np.arange(N), N // 2))
    by_author = (X["true"] == "FAVOR").groupby(X["author"]).mean().mean()
    X = X.assign(true=X["true"].mask(X["author"] == N // 2, "AGAINST"))
    found = favor(estimate_shares(X["true"], X, X["true"], cluster="author", unit="cluster"))
    assert found["share"].item() == pytest.approx(by_author, abs=0.001)
    assert favor(estimate_shares(X["true"], X, X["true"]))["share"].item() < 0.6 * by_author
    with pytest.raises(ValueError, match="needs cluster="):
        estimate_shares(X["true"], X, X["true"], unit="cluster")


def test_a_copied_label_changes_nothing():
    guessed, X, y = draw(0)
    source = np.r_[np.arange(N), np.repeat(y.dropna().index[:5], 100)]
    guessed, X, copied = (one.iloc[source].reset_index(drop=True) for one in (guessed, X, y))
    X.loc[N:, "text"] = "RT @ann: " + X["text"][N:] + " https://t.co/a"
    found = estimate_shares(guessed, X, copied)
    pd.testing.assert_frame_equal(found, estimate_shares(guessed, X, copied.where(X.index < N)))
    assert found["n_labeled"].tolist() == [150] * 2
    assert (width(found) > 2 * width(estimate_shares(guessed, X, copied, repeats="keep"))).all()


def test_copies_are_never_predicted_by_a_model_that_saw_their_label():
    rng, texts = np.random.default_rng(0), np.arange(400) % 200
    labels, features = rng.choice(["a", "b"], 200), rng.normal(size=(200, 2))[texts]
    options = {"n_folds": 5, "params": {}, "rng": np.random.RandomState(0)}
    found = predict_unseen(
        KNeighborsClassifier(1), features, np.arange(200), labels, texts, **options
    )
    assert (found.idxmax(axis=1)[200:] == labels).mean() < 0.65


def test_rows_that_annotate_passed_over():
    guessed, X, y = draw(0)
    problems = pd.Series(["no text"] * 100 + ["the model refused"] * 10).reindex(X.index)
    X = X.assign(stance=guessed.where(problems.isna()), problem=problems)
    X.loc[:99, ["text", "author", "date"]] = None
    found = estimate_shares(X["stance"], X, y, cluster="author")
    assert found["n_rows"].tolist() == [N - 100] * 2
    assert estimate_trend(X["stance"], X, y, time="date")["low"].notna().all()


def test_errors_that_differ_by_party_make_no_difference_of_opinion():
    found = {"difference": [], "linear": [], "logistic": []}
    for data in map(draw, range(30)):
        found["difference"].append(favor(compare_shares(*data, by="party")))
        for family in ("linear", "logistic"):
            found[family].append(
                estimate_regression(*data, formula="FAVOR ~ party", family=family)[1:]
            )
    assert (data[0] == "FAVOR").groupby(data[1]["party"]).mean().diff().iloc[1] > 0.12
    for table in map(pd.concat, found.values()):
        assert covers(table, 0).mean() >= 0.9
        assert width(table).mean() < 0.85 * width(table, "labels_only_").mean()
    assert abs(pd.concat(found["difference"])["difference"].mean()) < 0.03


def test_the_same_posts_on_two_topics_are_compared_as_pairs():
    _, X, y = draw(0)
    both, y = pd.concat([X, X.assign(topic="buses")], ignore_index=True), [*y, *y]
    paired, apart = (
        compare_shares(["NONE"] * 2 * N, both, y, by="topic", repeats=one)
        for one in ("merge", "keep")
    )
    assert paired.index.names == ["topic", "stance"]
    assert width(favor(paired)) < 0.4 * width(favor(apart))


def test_with_every_label_a_regression_is_the_usual_one():
    guessed, X, _ = draw(0)
    design, y = np.c_[X["party"] == "right", X["week"]].astype(float), X["true"] == "FAVOR"
    usual = LogisticRegression(alpha=1e-9, tol=1e-9, solver="newton-cg").fit(design, y)
    X = X.assign(week=X["week"].astype(str))
    found = estimate_regression(
        guessed, X, X["true"], formula="favor ~ party + week", family="logistic"
    )
    np.testing.assert_allclose(
        found["estimate"], np.r_[usual.intercept_, usual.coef_[0]], atol=1e-3
    )
    design = np.c_[np.ones(N), design]
    inverse, residuals = np.linalg.pinv(design), y - design @ np.linalg.lstsq(design, y)[0]
    found = estimate_regression(guessed, X, X["true"], formula="FAVOR ~ party + week")
    np.testing.assert_allclose(
        found["labels_only_std_error"], np.sqrt(inverse**2 @ residuals**2), rtol=0.01
    )


@pytest.mark.parametrize(
    ("formula", "family", "reason"),
    [
        ("FAVOR ~ C(week) * party", "linear", "at least 240"),
        ("FAVOR ~ week + I(2 * week)", "linear", "redundant"),
        ("FAVOR ~ true", "logistic", "decides the stance"),
    ],
)
def test_a_regression_that_the_labels_cannot_bear_has_a_reason(formula, family, reason):
    found = estimate_regression(*draw(0), formula=formula, family=family)
    assert found["estimate"].isna().all()
    assert found["reason"].str.contains(reason).all()


@pytest.mark.parametrize(
    "shares", [expit(np.linspace(-1, 0.5, 12)), [0.2] * 7 + [0.75] + [0.2] * 4]
)
def test_a_trend_has_a_band_in_every_week_that_holds_a_jump_too(shares):
    tables = [favor(estimate_trend(*draw(seed, shares), time="date")) for seed in range(15)]
    assert tables[0].index.unique("date").equals(pd.date_range("2024-01-01", periods=12, freq="7D"))
    assert np.mean([covers(one, shares) for one in tables], axis=0).min() >= 0.8
    assert np.median(list(map(width, tables))) < 0.3


def test_every_form_of_time_gives_the_same_trend_and_it_plots():
    guessed, X, y = draw(0)
    X = X.assign(topic=r"$\tram$")
    trend = estimate_trend(guessed, X, y, time="date")
    for time in (
        X["date"].dt.strftime("%Y-%m-%dT%H:%MZ"),
        X["date"].dt.to_period("W"),
        X["date"].dt.strftime("%a %b %d 10:00:00 +0000 %Y"),
        X["week"].astype(str),
    ):
        np.testing.assert_allclose(estimate_trend(guessed, X, y, time=time)["low"], trend["low"])
    ax = trend.plot()
    ax.figure.canvas.draw()
    np.testing.assert_array_equal(ax.lines[0].get_ydata(), favor(trend)["share"])
    pyplot.close(ax.figure)


@pytest.mark.parametrize(
    ("function", "options", "message"),
    [
        (estimate_trend, {"time": ["03/04/2024"] * N}, "Row 0 .* 2024-05-31"),
        (estimate_trend, {"time": np.arange(N)}, "2,400 periods"),
        (compare_shares, {"by": "party", "reference": "centre"}, "reference one of them"),
        (estimate_regression, {"formula": "stance ~ party"}, "must be one of"),
        (estimate_shares, {"cluster": "writer"}, "cluster must name"),
    ],
)
def test_bad_arguments_are_named(function, options, message):
    with pytest.raises(ValueError, match=message):
        function(*draw(0), **options)


def test_a_label_never_crosses_to_the_same_text_on_another_topic():
    guessed, X, y = draw(0)
    both = pd.concat([X.assign(about=one) for one in ("trams", "buses")], ignore_index=True)
    for X, groups in [
        (both.drop(columns="topic"), "about"),
        (both.assign(topic=both["about"]), None),
    ]:
        found = estimate_shares([*guessed, *guessed], X, y.reindex(both.index), groups=groups)
        assert favor(found)["n_labeled"].to_dict() == {"buses": 0, "trams": 150}
