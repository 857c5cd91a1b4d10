"""Opening format 1, whose pickles name helper classes and leave constants to the code.

format_1.json has those constants, and must never change.
"""

import json
import sys
from functools import partial
from importlib.resources import files
from pkgutil import resolve_name
from types import ModuleType, SimpleNamespace
from typing import Any

from skstance._storage.plain import converter

_RECORD = "types:SimpleNamespace"
# The modules that these pickles name and that are gone, and where each name is found now.
_MOVED = {
    "_crab.inputs": {"BranchReaders": _RECORD},
    "_encoder.templates": {"Wording": _RECORD},
    "_labelers": {name: f"skstance:{name}" for name in ("STTLabeler", "TMTLabeler")},
    "_rows": {"Unlabeled": "skstance:Unlabeled"},
    "_search": {
        name: f"skstance.presets:{name}"
        for name in ("toad_search_refit", "toad_search_scorer", "toad_search_space")
    },
    "_splitting": {"LeaveOneTopicOut": "skstance:LeaveOneTopicOut"},
    "_zero_shot.inputs": {"HypothesisReaders": _RECORD},
    "baselines._views": {"ViewReaders": _RECORD},
}


def register_moved_modules() -> None:
    def find(places: dict[str, str], name: str) -> Any:
        if name not in places:
            raise AttributeError(name)
        return resolve_name(places[name])

    for name, places in _MOVED.items():
        module = sys.modules[f"skstance.{name}"] = ModuleType(f"skstance.{name}")
        vars(module)["__getattr__"] = partial(find, places)


def migrate(kinds: set[str], state: dict[str, Any]) -> None:
    """Bring an object's state to format 2. `kinds` has the names of its class and its bases."""
    then = json.loads((files(__package__) / "format_1.json").read_bytes())
    if "TweetPreprocessor" in kinds and "n_features_in_" in state:
        state["_cleaner"] = then["cleaner"]
    if "TweetPreprocessor" in kinds:
        state |= {"remove_quotes": False, "remove_html_tags": False}
    if "DistilledClassifier" in kinds and "student_" in state:
        state["unseen_topics"] = "answer"
    if "Learner" in kinds and "classes_" in state:
        state["_reading"] = {"quote": None, "spellings": []}
    if "TMTLabeler" in kinds and "n_features_in_" in state:
        state["_rule"] = {name: then[name] for name in ("claims", "cleaner", "generic_words")}
    if "NGramClassifier" in kinds and "coef_" in state:
        state["_ngrams"] = then["ngrams"]
    if "DistilledEmbeddings" in kinds and "tokenizer_" in state:
        state["tokenizer_"] = state["tokenizer_"].definition
    if "ContextualEmbeddings" in kinds and "encoder_" in state:
        parts = {"encoder": state.pop("encoder_"), "max_length": state.pop("max_length_")}
        state["_reader"] = _reader(SimpleNamespace(**parts, gives="states"))
        state["wording_"] = _wording(state["wording_"], then)
    if "module_" in state:
        _migrate_classifier(kinds, state, then)


def _migrate_classifier(kinds: set[str], state: dict[str, Any], then: dict[str, Any]) -> None:
    config, old = state["module_"]["config"], state.get("_readers")
    state |= {"_windows": None, "_context": None, "language_": None, "encoder_": state["encoder"]}
    if config.get("top"):
        config["top"]["pooling"] = (
            None if config["top"].pop("gives_all_tokens", False) else "opening"
        )
    if "TOADClassifier" in kinds:
        config |= then["toad"] | {"input_dropout": 0.0, "is_diagonal": False}
        state["_prior"] = None
    if old is None:
        return

    def view(sides: str, wording: Any = None, by_sentence: bool = False) -> dict[str, Any]:
        return {"sides": sides, "wording": _wording(wording, then), "by_sentence": by_sentence}

    if "TransformerClassifier" in kinds:
        main, sentence, topics, state["_ngram_share"] = old.reader, None, [], None
        views = {sides: view(sides, old.wording) for sides in old.views}
    else:
        main, sentence, topics = old.pair, old.text, old.topics
        views = {sides: view(sides, by_sentence=True) for sides in ("text", "topic") if sentence}
    if "CRABClassifier" in kinds:
        config |= {"gains": then["crab"], "head": None, "correction": None}
        views = {"pair": view("pair", old.wording), "text": view("text")} | views
    if "ZeroShotClassifier" in kinds:
        _migrate_zero_shot(state["module_"], then)
        views = {"favor": view("pair", old.favor), "against": view("pair", old.against)} | views
    readers = {"main": _reader(main), "sentence": sentence and _reader(sentence)}
    state["_readers"] = readers | {"views": views, "topics": topics}


def _migrate_zero_shot(module: dict[str, Any], then: dict[str, Any]) -> None:
    config, weights = module["config"], module["weights"]
    rule = {name: config.pop(name) for name in ("width", "n_verdicts")}
    rule["activation"] = then["activations"][config.pop("kind")]
    config["head"] = {"n_features": 2 * rule["width"], "n_classes": config.pop("n_classes")}
    config |= {"rule": rule | then["zero_shot_rule"], "gains": then["zero_shot_gains"]}
    for name in ("threshold", "center", "scale", "role_of_class"):
        weights[f"head.{name}"] = weights.pop(name)
    for name in ("shared", "by_topic"):
        weights[f"correction.{name}"] = weights.pop(name)


def _wording(old: Any, then: dict[str, Any]) -> dict[str, Any] | None:
    rules: dict[str, Any] = {
        "claims": then["claims"],
        "question": None,
        "questions": None,
        "stated": {},
    }
    return old and vars(old) | rules


def _reader(old: Any) -> dict[str, Any]:
    judges = any("entail" in label.lower() for label in old.encoder.config["id2label"].values())
    pooling = "opening" if judges else "mean"
    return vars(old) | {
        "encoder": converter.unstructure(old.encoder),
        "pooling": pooling,
        "taps": [],
    }
