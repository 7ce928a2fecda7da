"""The two optimisers that training needs beside AdamW."""

import torch
from torch import Tensor, nn
from torch.nn import functional


class Table:
    """Summed feature vectors, trained by row-wise Adagrad so that a step touches few rows."""

    def __init__(self, rows: int, width: int) -> None:
        self.vectors = torch.randn(rows + 1, width) * 0.03
        self.vectors[0] = 0
        self.squares = torch.full((rows + 1,), 1e-7)

    def __call__(self, features: Tensor) -> Tensor:
        self.rows, local = features.unique(return_inverse=True)
        self.live = self.vectors[self.rows].requires_grad_()
        return functional.embedding_bag(local, self.live, mode="sum")

    def step(self, rate: float) -> None:
        gradient = self.live.grad
        self.squares[self.rows] += gradient.square().mean(1)
        self.vectors[self.rows] -= gradient * (rate * self.squares[self.rows].rsqrt())[:, None]
        self.vectors[0] = 0


class Muon:
    """Momentum with each matrix's step made nearly orthogonal (Jordan and others, 2024).

    `torch.optim.Muon` computes in bfloat16, which most processors only emulate.
    """

    def __init__(self, matrices: list[nn.Parameter]) -> None:
        self.momenta = {matrix: torch.zeros_like(matrix) for matrix in matrices}

    @torch.no_grad()
    def step(self, rate: float, decay: float) -> None:
        for matrix, momentum in self.momenta.items():
            momentum.lerp_(matrix.grad, 0.05)
            step = _orthogonal(matrix.grad.lerp(momentum, 0.95))
            # The factor gives the step the size of one of AdamW's.
            matrix.mul_(1 - rate * decay).sub_(step, alpha=rate * 0.2 * max(matrix.shape) ** 0.5)


def _orthogonal(matrix: Tensor) -> Tensor:
    """Bring the singular values near 1, by Newton-Schulz iteration."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(4):
        square = matrix @ matrix.T
        factor = torch.addmm(square, square, square, beta=-4.775, alpha=2.0315)
        matrix = torch.addmm(matrix, factor, matrix, beta=3.4445)
    return matrix
