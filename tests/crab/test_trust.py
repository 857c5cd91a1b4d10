import pickle

import numpy as np

from skstance._crab import trust


def test_the_validation_rows_choose_how_much_of_training_is_kept(
    crab, zero_shot, posts, monkeypatch
):
    X, shared = posts[0], {key: getattr(zero_shot(), key) for key in ("encoder", "template")}
    head = zero_shot(against_template="auto").fit(X)
    chances = head.predict_proba(X)
    # The head's own answers, since others would overrule it.
    y = head.classes_[(chances / chances.mean(0)).argmax(1)]

    def fit(**validation):
        model = crab(direct_effect_weight=1, validation_fraction=None, **shared)
        return model.fit(X, y, **validation)

    bold = fit().predict(X)
    with monkeypatch.context() as patch:
        patch.setattr(trust, "calibrated_loss", lambda *_: 0)
        cautious = fit(X_val=X, y_val=y).predict(X)
    assert (bold != cautious).mean() > 0.03
    for answers in (bold, cautious):
        model = fit(X_val=X, y_val=answers)
        np.testing.assert_array_equal(model.predict(X), answers)
        # No copy of the weights that lost is left to predict with.
        stored = pickle.loads(pickle.dumps(model))
        np.testing.assert_allclose(stored.predict_proba(X), model.predict_proba(X), atol=1e-5)
