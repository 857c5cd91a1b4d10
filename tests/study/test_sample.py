import numpy as np
import pandas as pd
import pytest

from skstance.metrics import estimate_shares, stance_report
from skstance.study import draw_sample


@pytest.mark.parametrize("options", [{}, {"by": "party"}, {"strategy": "uncertain"}])
def test_each_weight_is_one_over_the_chance_to_be_drawn(scored, options):
    scored = scored[50:250]
    samples = pd.concat(draw_sample(scored, 40, random_state=n, **options) for n in range(100))
    assert len(samples) == 4000
    assert (samples["sampling_weight"].max() > 2 * samples["sampling_weight"].min()) >= bool(
        options
    )
    for kind in (scored["party"], scored.filter(like="probability").max(axis=1) > 0.8):
        totals = samples["sampling_weight"].groupby(kind[samples.index]).sum() / 100
        np.testing.assert_allclose(totals, kind.value_counts().sort_index(), rtol=0.06)


def test_groups_get_equal_parts_as_far_as_they_have_posts(scored):
    for n, expected in [(60, [30, 30]), (300, [200, 100]), (5000, [1100, 100])]:
        assert draw_sample(scored, n, by="party")["party"].value_counts().tolist() == expected


def test_a_larger_sample_holds_a_smaller_and_no_text_twice_or_blank(scored):
    scored.loc[:300, "body"] = [f"RT @user{n}: viral https://t.co/{n}" for n in range(301)]
    scored.loc[301:600, "body"] = None
    small, large = draw_sample(scored, 50), draw_sample(scored, 80)
    assert set(small["body"].str[:2]) <= set(large["body"].str[:2])
    assert set(small.index[small.index > 600]) < set(large.index)
    assert (large["body"].count(), large["body"].str.contains("viral").sum()) == (80, 1)


def test_a_wanted_width_says_how_many_labels_it_takes(scored):
    sample = draw_sample(scored, width=0.2)
    shares = estimate_shares(["NONE"] * len(scored), scored, sample["true"].reindex(scored.index))
    assert len(sample) == 97
    assert 0.18 < (shares["high"] - shares["low"]).max() < 0.205
    assert len(draw_sample(scored, width=0.2, by="party")) == 2 * 97


def test_the_weights_reach_the_estimate_with_the_labels(scored):
    sample = draw_sample(scored, 100, by="party")
    y, weights = (sample[name].reindex(scored.index) for name in ("true", "sampling_weight"))
    found, expected = (
        estimate_shares(scored["stance"], y=y, sample_weight=one) for one in (None, weights)
    )
    pd.testing.assert_frame_equal(found, expected)
    assert not found.equals(estimate_shares(scored["stance"], y=y.tolist()))
    with pytest.warns(UserWarning, match="uneven sample"):
        stance_report(y, scored["stance"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "either n"),
        ({"n": 1, "by": "party"}, "no label"),
        ({"n": 9, "by": "week"}, "by must name"),
    ],
)
def test_bad_arguments_are_named(scored, options, message):
    with pytest.raises(ValueError, match=message):
        draw_sample(scored, **options)
