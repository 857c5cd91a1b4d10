"""CRAB on the seven test sets of its paper, trained on SemEval-2016's 2,914 training rows."""

from functools import partial
from typing import Any

from common import SCORES, Results, calibration_error, parse_arguments, score_labels

from skstance import CRABClassifier, ZeroShotClassifier
from skstance.datasets import fetch_semeval2016
from skstance.metrics import stance_report
from skstance.presets import crab_paper
from skstance.robustness import donald_trump, opinion_towards, robustness_report

SETS = [
    "Test",
    "Tweet-only failed",
    "PMI-tail",
    "Opinion Towards",
    "Trump",
    "Target Replaced",
    "Target Negated",
]
MODELS = {
    "default": CRABClassifier,
    "no-debiasing": partial(CRABClassifier, text_branch=False),
    "frozen": partial(CRABClassifier, trainable_layers=0),
    "large": partial(CRABClassifier, encoder="MoritzLaurer/deberta-v3-large-zeroshot-v2.0"),
    "paper": crab_paper,
    "linear": ZeroShotClassifier,
}


def score_model(model: Any) -> dict[str, float]:
    X_train, y_train = fetch_semeval2016(subset="train", return_X_y=True)
    X, y = fetch_semeval2016(subset="test", return_X_y=True)
    model.fit(X_train, y_train)
    more_sets = {"Opinion Towards": opinion_towards(), "Trump": donald_trump()}
    report = robustness_report(model, X, y, X_train=X_train, y_train=y_train, more_sets=more_sets)
    scores = report["f_avg"].fillna(report["neutral_share"]).to_dict()
    probabilities = model.predict_proba(X)
    predicted = model.classes_[probabilities.argmax(1)]
    scores["Calibration error"] = calibration_error(probabilities, predicted == y.to_numpy())
    scores |= score_labels(y, predicted)
    scores |= {f"{name}, macro-F1": one for name, one in report["macro_f1"].items()}
    return scores | stance_report(y, predicted, X)["f_avg"].to_dict()


def main() -> None:
    arguments = parse_arguments(__doc__, list(MODELS))
    results = Results(arguments.output / "crab.jsonl")
    for name in arguments.models:
        is_random = name != "linear"
        for seed in arguments.seeds[: None if is_random else 1]:
            model = MODELS[name](
                memory=arguments.output, **{"random_state": seed} if is_random else {}
            )
            results.run(partial(score_model, model), model=name, seed=seed)
    print("Test", results.wide_table([*SCORES, "Calibration error"]), sep="\n")
    print(results.wide_table([f"{name}, macro-F1" for name in SETS if name != "Target Replaced"]))
    print("F_avg, as in the paper", results.wide_table(SETS), sep="\n")


if __name__ == "__main__":
    main()
