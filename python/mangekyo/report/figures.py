"""How a row's figures are put into words, in any table."""

from collections import defaultdict
from collections.abc import Sequence

from mangekyo.results.document import Result
from mangekyo.results.likeness import key_of
from mangekyo.results.metrics import METRICS
from mangekyo.results.noise import BUSY
from mangekyo.results.titles import params_text

_USUAL = {"memory": "device", "flights": 2, "vsync": False, "resolution": "1280x720"}


def size_text(row: Result) -> str:
    """The params that are not the defaults."""
    return params_text({k: v for k, v in row.params.items() if _USUAL.get(k) != v})


def error_bar(row: Result) -> str:
    if not row.ci95 or not row.score:
        return ""
    percent = 50 * (row.ci95[1] - row.ci95[0]) / row.score
    if percent >= 1000:
        return "wide"
    return f"{max(percent, 0.01):.{2 if percent < 0.995 else 1 if percent < 9.95 else 0}f}%"


def milliseconds(time: float | None) -> str:
    if time is None:
        return "-"
    return f"{time:.{3 if time < 10 else 1 if time < 1000 else 0}f}"


def best_shares(rows: Sequence[Result]) -> list[float | None]:
    """Each score against the best for the same test on the same GPU, where there are several."""
    score = METRICS["score"]
    keys = [(row.device.index, key_of(row)._replace(library=None)) for row in rows]
    rivals = defaultdict(list)
    for key, row in zip(keys, rows, strict=True):
        if figure := score.value(row):
            rivals[key].append(figure)
    return [
        min(score.ratio(row, rival, figure) for rival in rivals[key])
        if (figure := score.value(row)) and len(rivals[key]) > 1
        else None
        for key, row in zip(keys, rows, strict=True)
    ]


def remarks(row: Result) -> list[str]:
    """What a reader should know before trusting the score."""
    said = list(row.notes)
    if row.clock == "host" and row.timed in ("compute", "render"):
        said.append("timed by the host's clock, since the GPU's was absent or impossible")
    if row.sensors and row.sensors.throttled:
        said.append(f"throttled by {', '.join(row.sensors.throttled)}")
    if row.sensors and row.sensors.shared:
        said.append("another process used the GPU")
    if "stability" in row.figures:
        said.append(f"its worst interval ran at {row.figures['stability']:.1%} of its best")
    if (row.contention or 0) > BUSY:
        said.append("other programs took some of the CPU")
    if row.captured:
        said.append("captured by RenderDoc, so it compares with nothing")
    if row.repeats and row.repeats.n > 1:
        said.append(f"the mean of {row.repeats.n} processes")
    return said
