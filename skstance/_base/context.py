"""What a reply says of a topic by agreeing or disagreeing with the post that it answers.

Read together in one pass, an encoder takes the parent's view for the author's. So three things are
asked apart: the reply's stance, the parent's, and the reply's toward the parent as a claim.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from skstance._base.classifier import TINY
from skstance._encoder.ruler import Ruler
from skstance._input.roles import SIDES, Roles, opposite_classes
from skstance._input.rows import Rows

Logits = NDArray[np.float32]


@dataclass(frozen=True)
class ContextRule:
    weight: float  # the most that the context counts for, beside the reply's own words
    tokens_in_claim: int

    def apply(
        self, own: Logits, rows: Rows, run: Callable[[Rows], Logits], roles: Roles, ruler: Ruler
    ) -> Logits:
        """Mix in the parent's side or its opposite, as far as the reply takes it up."""
        at = np.flatnonzero(list(map(bool, rows.all_contexts)))
        replies, own = rows.take(at), own.copy()
        parents = replies.all_contexts
        claim_of = {parent: self._as_claim(parent, ruler) for parent in set(parents)}
        sides = softmax(run(Rows(parents, replies.topics)), axis=1)
        sides *= [role in SIDES for role in roles]
        reaction = softmax(run(Rows(replies.texts, [claim_of[one] for one in parents])), axis=1)
        agrees, disagrees = (reaction[:, [roles.index(role)]] for role in SIDES)
        implied = self.weight * (agrees * sides + disagrees * sides[:, opposite_classes(roles)])
        rest = 1 - implied.sum(1, keepdims=True)
        own[at] = np.log(implied + rest * softmax(own[at], axis=1) + TINY)
        return own

    def _as_claim(self, parent: str, ruler: Ruler) -> str:
        # A hypothesis may take half of a row, and its template takes part of that.
        taken = ruler.size - ruler.count_rooms(["It is."])[0]
        most = max(min(self.tokens_in_claim, ruler.size // 2 - taken), 1)
        plain, spans = ruler.locate(parent, most)
        claim = plain[: spans[most][0]].strip() if len(spans) > most else plain
        return claim if claim.endswith((".", "!", "?")) else f"{claim}."


CONTEXT_RULE = ContextRule(weight=0.9, tokens_in_claim=48)
