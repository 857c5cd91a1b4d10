"""Macro-F1 on the topics of VAST's test set that its training set lacks."""

from functools import partial

from common import ADVERSARIES, ALL_ROWS, Results, parse_arguments, read_split, score_toad

TRAINING_ROWS = 2500


def main() -> None:
    arguments = parse_arguments(__doc__, list(ADVERSARIES), full=ALL_ROWS)
    results = Results(arguments.output / "vast.jsonl")
    train, test = read_split("vast", "train"), read_split("vast", "test").query("topic_seen == 0")
    if not arguments.full:
        train = train.sample(TRAINING_ROWS, random_state=0)
    for name in arguments.models:
        for seed in arguments.seeds:
            measure = partial(score_toad, name, seed, arguments.output, train, test)
            results.run(measure, model=name, seed=seed, training_rows=len(train))
    results.print_scores("training_rows")


if __name__ == "__main__":
    main()
