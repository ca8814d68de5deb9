"""Phrases that `check` and `burn` share."""

from collections.abc import Sequence

from mangekyo.results.health import BadWord
from mangekyo.text import counted

_NAMED_WORDS, _NAMED_BITS = 3, 4


def bad_words(count: int, examples: Sequence[BadWord]) -> str:
    def flipped(word: BadWord) -> str:
        bits = f"bit{'s' * (len(word.bits) > 1)} {', '.join(map(str, word.bits))}"
        return (
            f"{bits if len(word.bits) <= _NAMED_BITS else counted(len(word.bits), 'bit')} flipped "
            f"at {word.address:#x} (wrote {word.expected:#010x}, read {word.found:#010x})"
        )

    return f"{counted(count, 'wrong word')}: " + "; ".join(map(flipped, examples[:_NAMED_WORDS]))


def speed(value: float, unit: str) -> str:
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"
