"""Ways to make an encoder work against a discriminator."""

from torch import Tensor, nn
from torch.func import functional_call


def reverse_gradient(inputs: Tensor, strength: float) -> Tensor:
    """Pass `inputs` on unchanged, and multiply their gradient by `-strength`."""
    constant = inputs.detach()
    return constant - strength * (inputs - constant)


def confusion_loss(discriminator: nn.Module, inputs: Tensor) -> Tensor:
    """Return how far the discriminator is from a uniform guess. Only `inputs` get a gradient.

    Unlike the negated cross-entropy this has a minimum, so an encoder that is given the topic
    cannot win by making the discriminator ever more wrong (Tzeng et al., 2015).
    """
    frozen = {name: weight.detach() for name, weight in discriminator.named_parameters()}
    log_probabilities = functional_call(discriminator, frozen, inputs).log_softmax(-1)
    n_topics = log_probabilities.new_tensor(log_probabilities.shape[-1])
    return -log_probabilities.mean() - n_topics.log()
