"""A model's record as the methods paragraph of a paper."""

from typing import Any

_METHODS = {
    "ZeroShotClassifier": "a linear stance head on a frozen entailment model",
    "TOADClassifier": "TOAD (Allaway et al., 2021)",
    "CRABClassifier": "CRAB (Yuan et al., 2022)",
    "NGramClassifier": "a logistic regression on word and character n-grams",
}
_CITATIONS = {
    "Allaway et al., 2021": "Allaway, Srikanth and McKeown (2021). Adversarial Learning for "
    "Zero-Shot Stance Detection on Social Media. NAACL.",
    "Yuan et al., 2022": "Yuan, Zhao and Qin (2022). Debiasing Stance Detection Models with "
    "Counterfactual Reasoning and Adversarial Bias Learning.",
    "Laurer et al., 2023": "Laurer, van Atteveldt, Casas and Welbers (2023). Building Efficient "
    "Universal Classifiers with Natural Language Inference. arXiv:2312.17543.",
}


def write_methods(record: dict[str, Any], version: str) -> tuple[str, list[str]]:
    """Return the paragraph, and what it cites."""
    classes = ", ".join(map(str, record.get("classes", ())))
    text = f"Stances ({classes}) were predicted with skstance {version}, using {_narrate(record)}."
    own = (
        f"The skstance developers. skstance {version}: stance detection as scikit-learn estimators."
    )
    return text, [own, *(full for short, full in _CITATIONS.items() if short in text)]


def _narrate(record: dict[str, Any]) -> str:
    if "student" in record:
        text = _narrate(record["student"])
        if "teacher" in record:
            text += f". Its teacher, which was asked about {record['n_asked']:,} rows, was "
            text += _narrate(record["teacher"])
        if record.get("agreement") is not None:
            text += f". The two agreed on {record['agreement']:.0%} of held-out rows"
        return text
    if "fast" in record:
        return (
            f"{_narrate(record['fast'])}. The rows that it was least sure of (about "
            f"{record['share']:.0%}) were passed to {_narrate(record['slow'])}"
        )
    if "instructions" in record:
        return (
            f"the language model {record['parameters']['model']}, prompted with definitions of the "
            f"classes and {record['n_examples']} examples, one post at a time"
        )
    text = _METHODS.get(record["class"], record["class"])
    if "encoder" in record:
        notes = [record["revision"] and f"revision {record['revision'][:7]}", record["precision"]]
        notes.append("zeroshot-v2.0" in record["encoder"] and "Laurer et al., 2023")
        text += f", with the encoder {record['encoder']} ({'; '.join(filter(None, notes))})"
    if record.get("text_encoder"):
        text += f" and the sentence encoder {record['text_encoder']}"
    if hypotheses := list(record.get("hypotheses", {}).values()):
        text += f'. It read each post beside a statement of the topic, such as "{hypotheses[0]}"'
    if (n_labels := record.get("n_labels")) is not None:
        text += f", and was trained on {n_labels:,} rows" if n_labels else ", and had no labels"
    return text
