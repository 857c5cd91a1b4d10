"""Each politician's test tweets in P-Stance, training on the other two politicians."""

from functools import partial

from common import ADVERSARIES, ALL_ROWS, Results, parse_arguments, read_split, score_toad

TRAINING_ROWS_PER_TOPIC = 750


def main() -> None:
    arguments = parse_arguments(__doc__, list(ADVERSARIES), full=ALL_ROWS)
    results = Results(arguments.output / "pstance.jsonl")
    train, test = read_split("pstance", "train"), read_split("pstance", "test")
    if not arguments.full:
        train = train.groupby("topic").sample(TRAINING_ROWS_PER_TOPIC, random_state=0)
    for name in arguments.models:
        for seed in arguments.seeds:
            for topic, held_out in test.groupby("topic"):
                others = train[train["topic"] != topic]
                measure = partial(score_toad, name, seed, arguments.output, others, held_out)
                results.run(measure, model=name, seed=seed, topic=topic, training_rows=len(others))
    results.print_scores("topic")


if __name__ == "__main__":
    main()
