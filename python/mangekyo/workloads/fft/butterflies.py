"""Straight-line arithmetic in the dialect. A value is the name of a variable."""

from collections.abc import Callable, Sequence

import numpy as np

from mangekyo.fft_names import RADICES
from mangekyo.workloads.fft.tables import roots


class Code:
    """Each variable is set once, so that every compiler keeps it in a register."""

    def __init__(self, double: bool) -> None:
        self.lines: list[str] = []
        self._double = double
        self._known: dict[str, str] = {}

    def fresh(self, type_: str, expression: str) -> str:
        name = f"v{len(self.lines)}"
        self.lines.append(f"{type_} {name} = {expression};")
        return name

    def let(self, type_: str, expression: str) -> str:
        """For an expression whose value never changes: it is computed once."""
        if expression not in self._known:
            self._known[expression] = self.fresh(type_, expression)
        return self._known[expression]

    def value(self, expression: str) -> str:
        return self.let("COMPLEX", expression)

    def number(self, value: float) -> str:
        digits = np.format_float_positional(abs(value), trim="0")
        return "-" * bool(value < 0) + (f"DOUBLE({digits})" if self._double else f"{digits}f")

    def times(self, a: str, b: str, conjugate: bool = False) -> str:
        return self.value(f"times{'_conjugate' * conjugate}({a}, {b})")

    def turned(self, value: str, power: int, order: int) -> str:
        """Times exp(2 pi i power / order)."""
        quarters, rest = divmod(4 * power, order)
        if rest:
            root = complex(roots(-power, order))
            return self.times(value, f"COMPLEX({self.number(root.real)}, {self.number(root.imag)})")
        forms = ("", "COMPLEX(-{0}.y, {0}.x)", "-{0}", "COMPLEX({0}.y, -{0}.x)")
        return self.value(forms[quarters % 4].format(value)) if quarters % 4 else value

    def twiddled(
        self, values: Sequence[str], first: str | None, power: Callable[[int], str], sign: int
    ) -> list[str]:
        """Value j times `first` and a root's power j. Only the powers of two are looked up."""
        factors = [first]
        for j in range(1, len(values)):
            rest, bit = factors[j & (j - 1)], power(j & -j)
            factors.append(self.times(rest, bit) if rest else bit)
        return [
            self.times(value, factor, conjugate=sign > 0) if factor else value
            for value, factor in zip(values, factors, strict=True)
        ]

    def butterfly(self, values: Sequence[str], sign: int) -> list[str]:
        """The discrete Fourier transform of a few values."""
        count = len(values)
        if count == 1:
            return list(values)
        if count == 2:
            return [self.value(f"{values[0]} {operator} {values[1]}") for operator in "+-"]
        if count in RADICES:
            return self._odd_butterfly(values, sign)
        outer = next(each for each in (4, *RADICES) if count % each == 0 and each < count)
        inner = [self.butterfly(values[at::outer], sign) for at in range(outer)]
        columns = [
            self.butterfly(
                [self.turned(v, sign * at * k, count) for at, v in enumerate(each)], sign
            )
            for k, each in enumerate(zip(*inner, strict=True))
        ]
        return [value for row in zip(*columns, strict=True) for value in row]

    def _odd_butterfly(self, values: Sequence[str], sign: int) -> list[str]:
        """Outputs k and -k share their sums of cosines and of sines."""
        count, half = len(values), range(1, len(values) // 2 + 1)
        sums = [self.value(f"{values[j]} + {values[-j]}") for j in half]
        differences = [self.value(f"{values[j]} - {values[-j]}") for j in half]
        outputs = [self.value(" + ".join([values[0], *sums]))] * count

        def weighted(terms: list[str], weights: Sequence[float]) -> list[str]:
            return [f"{term} * {self.number(w)}" for term, w in zip(terms, weights, strict=True)]

        for k in half:
            turns = roots([-sign * j * k for j in half], count)
            even = self.value(" + ".join([values[0], *weighted(sums, turns.real.tolist())]))
            odd = self.value(" + ".join(weighted(differences, turns.imag.tolist())))
            outputs[k], outputs[-k] = self.butterfly([even, self.turned(odd, 1, 4)], sign)
        return outputs
