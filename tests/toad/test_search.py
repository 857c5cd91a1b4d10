import numpy as np
import pytest
from sklearn.model_selection import ParameterSampler, RandomizedSearchCV

from skstance import LeaveOneTopicOut, presets
from skstance.metrics import f_avg


def pick(f_avg, discriminator):
    return presets.toad_search_refit(
        {"mean_test_f_avg": f_avg, "mean_test_discriminator_f1": discriminator}
    )


def test_the_best_mean_rank_wins_among_settings_that_are_not_corrupt():
    assert pick([0.9, 0.7, 0.6, 0.5, np.nan], [0.009, 0.6, 0.2, 0.3, np.nan]) == 2
    assert pick([0.6, 0.7], [0.1, 0.2]) == 1
    with pytest.raises(ValueError, match="Every setting"):
        pick([0.9], [0.001])


def test_the_space_has_the_ends_of_table_8():
    settings = list(ParameterSampler(presets.toad_search_space(), 2000, random_state=0))
    ends = {
        name: (min(s[name] for s in settings), max(s[name] for s in settings))
        for name in settings[0]
    }
    assert ends == {
        "hidden_size": (40, 150),
        "stance_hidden_size": (80, 300),
        "discriminator_hidden_size": (40, 150),
        "identity_weight": (0.1, 10),
        "gamma": (10, 15),
    }


def test_a_search_on_unseen_topics(toad, posts):
    search = RandomizedSearchCV(
        toad(),
        presets.toad_search_space(),
        n_iter=2,
        scoring=presets.toad_search_scorer,
        refit=presets.toad_search_refit,
        cv=LeaveOneTopicOut(),
        error_score="raise",
        random_state=0,
    ).fit(*posts)
    assert search.best_estimator_.hidden_size == search.best_params_["hidden_size"]
    scores = presets.toad_search_scorer(search.best_estimator_, *posts)
    assert scores["f_avg"] == f_avg(posts[1], search.predict(posts[0]))


def test_the_discriminators_f1_falls_under_the_adversary(toad, posts):
    free, opposed = (
        presets.toad_search_scorer(
            toad(adversary_weight=weight, max_epochs=8, monitor=None).fit(*posts), *posts
        )["discriminator_f1"]
        for weight in (0, 10)
    )
    assert opposed < free - 0.1
    with pytest.raises(ValueError, match="no topic discriminator"):
        presets.toad_search_scorer(toad(adversary=None).fit(*posts), *posts)
