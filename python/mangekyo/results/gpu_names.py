"""Telling that two tools mean the same GPU: "RX 9070 XT" is "AMD Radeon RX 9070 XT"."""

import re
from collections.abc import Iterable

from mangekyo.errors import UsageError

_LAYER = re.compile(r"^(?:zink[^(]*|d3d12 |microsoft direct3d12 |virgl )\((.*)\)$")
_MARKS = re.compile(r"\((?:tm|r)\)|[™®]|\(fl [\d_]+\)|/pcie?/sse2|#\d+")
_BRACKETS = re.compile(r"\(.*\)")
_WORDS = re.compile(r"[^\W\d_]+|\d+")
_FILLER = {
    *("amd", "ati", "nvidia", "intel", "apple", "qualcomm", "mesa"),
    *("radeon", "geforce", "tesla", "instinct", "series", "graphics", "gpu"),
}


def model_words(name: str) -> tuple[str, ...]:
    """The words that tell the model from others. Every one counts: a 9070 is not a 9070 XT."""
    text = _MARKS.sub(" ", _LAYER.sub(r"\1", name.casefold().strip()))
    text = text.replace("frontier edition", "fe")
    # Phones and tablets put their own name before the GPU's.
    text = text[max(text.find("adreno"), 0) :]
    words = [word for word in _WORDS.findall(_BRACKETS.sub(" ", text)) if word not in _FILLER]
    # "AMD Radeon Graphics" names no model, so what its driver adds in brackets is kept.
    return tuple(words or _WORDS.findall(text))


def pick(typed: str, names: Iterable[str], option: str) -> str:
    """The one of `names` that a user means, in full or by its end: "5090" for "RTX 5090"."""
    words = model_words(typed)
    models = {model_words(name): name for name in names}
    if words in models:
        return models[words]
    found = sorted(
        name for model, name in models.items() if words and model[-len(words) :] == words
    )
    if len(found) == 1:
        return found[0]
    fault = "fits several GPUs" if found else "fits no GPU"
    valid = ", ".join(found or sorted(models.values()))
    raise UsageError(f"{option} {typed!r} {fault}: choose from {valid}")
