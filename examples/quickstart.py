"""Train on seven topics, report on an eighth, then store and reload the model."""

from pathlib import Path
from tempfile import TemporaryDirectory

import joblib

from skstance import TOADClassifier
from skstance.datasets import load_sample
from skstance.metrics import stance_report

X, y = load_sample(return_X_y=True)
unseen = X["topic"] == "remote work"

model = TOADClassifier(random_state=0).fit(X[~unseen], y[~unseen])

report = stance_report(y[unseen], model.predict(X[unseen]), X[unseen])
print("A topic that training never saw (the sample is model-written and model-labelled):")
print(report[["macro_f1", "f_avg", "neutral_recall", "support"]].round(2))

with TemporaryDirectory() as folder:
    path = Path(folder) / "stance.joblib"
    joblib.dump(model, path)
    reloaded = joblib.load(path)

posts = [
    ("Night trains are the best way to cross Europe. More of them, please!", "night trains"),
    ("Homework ruins family evenings and teaches nothing.", "Homework is good for children"),
    ("The library opens at nine on Saturdays.", "night trains"),
]
print("\nFrom the stored and reloaded model:")
for (text, topic), stance in zip(posts, reloaded.predict(posts), strict=True):
    print(f"{stance:8} {topic}: {text}")
