"""How far TMTLabeler agrees with SemEval-2016's "opinion towards" column."""

from sklearn.metrics import accuracy_score, precision_score, recall_score

from skstance import TMTLabeler
from skstance.datasets import fetch_semeval2016


def main() -> None:
    for subset in ("train", "test", "trump"):
        rows = fetch_semeval2016(subset=subset)
        is_about_topic = rows.frame["opinion_towards"] == "TARGET"
        is_mentioned = TMTLabeler().fit_transform(rows.data)["topic_mentioned"]
        scores = {"agreement": accuracy_score, "precision": precision_score, "recall": recall_score}
        print(
            subset,
            *(
                f"{name} {score(is_about_topic, is_mentioned):.1%}"
                for name, score in scores.items()
            ),
        )


if __name__ == "__main__":
    main()
