import pickle

import numpy as np

from skstance.embeddings import DistilledEmbeddings


def test_the_table_is_made_once_and_the_encoder_is_not_kept(toad, posts, encoded):
    X, y = posts
    model = toad(embeddings=DistilledEmbeddings(n_components=16), max_epochs=8)
    vectors = model.fit(X[:100], y[:100]).fit(X, y).embeddings_.vectors_
    assert vectors.shape == (len(encoded) + 1, 16)
    assert len(np.unique(vectors, axis=0)) == len(vectors)
    assert model.score(X, y) > 0.9
    assert b"LayerNorm" not in pickle.dumps(model)


def test_words_that_training_never_saw_have_vectors_of_their_own(toad, posts):
    model = toad(embeddings=DistilledEmbeddings()).fit(*posts)
    rows = [("zebra", "trams"), ("quokka", "trams"), ("", "trams"), ("zebra", "boats")]
    assert len(np.unique(model.get_representations(rows), axis=0)) == 4
