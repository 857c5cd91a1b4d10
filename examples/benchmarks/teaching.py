"""Accuracy against requests, for teaching and for the cascade.

On MPCHI and Emergent a frontier LLM's recorded answers on 200 rows stand in for a server. Those are
too few to choose among, so picking is also tried on SemEval, with its labels as the teacher.
"""

from functools import partial
from pathlib import Path

import pandas as pd
from common import DATA, Results, parse_arguments, score_labels
from matplotlib import pyplot

from skstance import CascadeClassifier, DistilledClassifier, ZeroShotClassifier
from skstance.datasets import fetch_semeval2016

SETS = {"MPCHI": "mpchi", "Emergent": "emergent"}
BUDGETS = {"MPCHI": [0, 25, 50, 100, 200], "Emergent": [0, 25, 50, 100, 200]}
BUDGETS["SemEval"] = [0, 50, 100, 200, 500]
SHARES = [0, 10, 30, 50, 70, 100]


def read_split(name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the rows that have a teacher's answer, and the rest."""
    if name == "SemEval":
        train, test = (fetch_semeval2016(subset=part).frame for part in ("train", "test"))
        return train.assign(llm_stance=train["stance"]), test
    rows = pd.read_csv(DATA / f"dev/{SETS[name]}.csv.gz", keep_default_na=False)
    return rows[rows["llm_stance"] != ""], rows[rows["llm_stance"] == ""]


def replay(recorded: pd.DataFrame, text: str, topic: str) -> str:
    return recorded.query("text == @text and topic == @topic")["llm_stance"].iloc[0]


def teach(name: str, selection: str, budget: int, seed: int, cache: Path) -> dict[str, float]:
    recorded, rest = read_split(name)
    model = ZeroShotClassifier(memory=cache)
    if budget:
        options = {"max_unlabeled": budget, "selection": selection, "random_state": seed}
        model = DistilledClassifier(partial(replay, recorded), model, **options)
    predicted, is_odd = model.fit(recorded[["text", "topic"]]).predict(rest), rest.index % 2 == 1
    on_odd_rows = score_labels(rest["stance"][is_odd], predicted[is_odd])["macro_f1"]
    return score_labels(rest["stance"], predicted) | {"odd_rows": on_odd_rows}


def cascade(name: str, share: int, cache: Path) -> dict[str, float]:
    recorded, rest = read_split(name)
    fast, slow = ZeroShotClassifier(memory=cache), partial(replay, recorded)
    model = CascadeClassifier(fast, slow, share=share / 100).fit(rest[["text", "topic"]])
    n_requests = int((model.answered_by(recorded) == "slow").sum())
    return score_labels(recorded["stance"], model.predict(recorded)) | {"requests": n_requests}


def plot(rows: pd.DataFrame, path: Path) -> None:
    figure, panels = pyplot.subplots(1, 2, figsize=(9, 3.4), sharey=True, layout="constrained")
    for (name, way), part in rows.groupby(["set", "way"], sort=False):
        scores = 100 * part.groupby("requests")["macro_f1"].agg(["mean", "std"]).fillna(0)
        panel, color = panels[int(way == "cascade")], f"C{list(BUDGETS).index(name)}"
        style, label = ("o--", None) if way == "random" else ("o-", name)
        panel.errorbar(
            scores.index, *scores.T.to_numpy(), fmt=style, color=color, label=label, ms=4
        )
    panels[0].set(title="Teaching (dashed: a random draw)", xlabel="Requests", ylabel="Macro-F1")
    panels[1].set(title="Cascade", xlabel="Requests, for 200 posts")
    panels[0].legend(loc="lower right")
    figure.savefig(path, dpi=110)


def main() -> None:
    arguments = parse_arguments(__doc__, ["auto", "random", "cascade"])
    taught, cascaded = (
        Results(arguments.output / f"{one}.jsonl") for one in ("teaching", "cascade")
    )
    for way in arguments.models:
        for name in SETS if way == "cascade" else BUDGETS:
            key = {"model": f"{name}, {way}", "set": name, "way": way}
            for share in SHARES if way == "cascade" else ():
                cascaded.run(
                    partial(cascade, name, share, arguments.output), **key, seed=0, share=share
                )
            for budget in () if way == "cascade" else BUDGETS[name]:
                for seed in arguments.seeds:
                    measure = partial(teach, name, way, budget, seed, arguments.output)
                    taught.run(measure, **key, seed=seed, requests=budget)
    if taught.used:
        taught.print_scores("requests", mean=False)
        print(
            "macro_f1, on the odd rows", taught.table("odd_rows", "requests", mean=False), sep="\n"
        )
    if cascaded.used:
        cascaded.print_scores("share", mean=False)
    plot(pd.DataFrame(taught.used + cascaded.used), arguments.output / "requests.png")


if __name__ == "__main__":
    main()
