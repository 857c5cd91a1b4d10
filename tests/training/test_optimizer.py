import torch

from skstance._training.optimizer import MixedPrecisionAdam


def test_steps_too_small_for_bfloat16_add_up_as_in_float32():
    weights = [torch.ones(3, dtype=t, requires_grad=True) for t in (torch.bfloat16, torch.float32)]
    optimizer = MixedPrecisionAdam(weights, lr=1e-4)

    def closure():
        optimizer.zero_grad()
        sum(weight.sum() for weight in weights).backward()

    for _ in range(500):
        optimizer.step(closure)
    assert weights[0].grad.tolist() == weights[1].grad.tolist() == [1, 1, 1]
    torch.testing.assert_close(weights[1], torch.full((3,), 0.95))
    assert torch.equal(weights[0], weights[1].bfloat16())
