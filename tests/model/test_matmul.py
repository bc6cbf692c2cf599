import itertools

import pytest
import torch

from preceptor.model.matmul import linear, product

pytestmark = pytest.mark.usefixtures("each_matmul_library")


def layouts(rows, columns):
    return [
        torch.randn(rows, columns),
        torch.randn(columns, rows).T,
        torch.randn(rows, columns + 3)[:, 1:-2],
        torch.randn(rows + 2, columns)[2:],
        torch.randn(1, columns).expand(rows, columns),
    ]


@pytest.mark.parametrize("shape", [(2, 1, 1), (5, 1, 7), (5, 7, 1), (9, 6, 6), (33, 17, 70), (0, 4, 4)])
def test_a_product_is_right_however_its_factors_lie_in_memory(shape):
    torch.manual_seed(0)
    rows, inner, columns = shape
    for left, right in itertools.product(layouts(rows, inner), layouts(inner, columns)):
        torch.testing.assert_close(product(left, right), left @ right)
        for plus in layouts(rows, columns)[:4]:
            expected = plus + left @ right
            torch.testing.assert_close(product(left, right, plus), expected)


@pytest.mark.parametrize("tokens", [1, 2, 3, 4, 5, 8, 13, 64, 65])
def test_a_layer_gives_its_own_outputs_and_gradients(tokens):
    torch.manual_seed(tokens)
    layer, inputs = torch.nn.Linear(6, 10), torch.randn(1, tokens, 6, requires_grad=True)
    ours, own = linear(layer, inputs), layer(inputs)
    with torch.no_grad():
        torch.testing.assert_close(linear(layer, inputs), own)
    sources, outer = [inputs, *layer.parameters()], torch.randn_like(own)
    torch.testing.assert_close(
        (ours, torch.autograd.grad(ours, sources, outer)), (own, torch.autograd.grad(own, sources, outer))
    )
