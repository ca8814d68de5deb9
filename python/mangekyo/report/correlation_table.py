"""A correlation for a terminal: the answer first, then each GPU."""

from collections.abc import Iterator

from rich.console import Group

from mangekyo.names import api_title
from mangekyo.report.terminal import figures, number, table, text, words
from mangekyo.results.correlation import FEWEST_FOR_A_FIT, Correlation
from mangekyo.results.metrics import METRICS
from mangekyo.text import counted


def correlation_table(correlation: Correlation) -> Group:
    listed = table(
        words("GPU"),
        words("Best API"),
        figures(correlation.unit),
        figures("3DMark"),
        figures("Ours"),
        figures("Theirs"),
        figures("Deviation"),
    )
    for row in correlation.rows:
        listed.add_row(
            text(row.gpu),
            text(api_title(row.backend)),
            number(row.ours),
            f"{row.theirs:,.0f}",
            f"{row.our_ratio:.2f}",
            f"{row.their_ratio:.2f}",
            "baseline" if row.gpu == correlation.baseline else f"{row.deviation:+.1%}",
        )
    return Group(
        text(_answer(correlation), "bold"),
        text(f"Ours: {METRICS[correlation.metric].title} of {correlation.ours}"),
        text(f"3DMark: graphics score of {correlation.test}"),
        text(""),
        listed,
        text(""),
        *(text(note) for note in _notes(correlation)),
    )


def _answer(correlation: Correlation) -> str:
    gpus = counted(len(correlation.rows), "GPU")
    if len(correlation.rows) < FEWEST_FOR_A_FIT:
        return f"Only {gpus} with both scores: R² needs {FEWEST_FOR_A_FIT}."
    if correlation.r_squared is None or correlation.rank_correlation is None:
        return f"No R² across {gpus}: one side scores them all the same."
    return (
        f"Across {gpus}, R² is {correlation.r_squared:.3f} "
        f"and the rank correlation {correlation.rank_correlation:.3f}."
    )


def _notes(correlation: Correlation) -> Iterator[str]:
    yield f"Ours and Theirs are multiples of {correlation.baseline}."
    yield "Deviation is ours / theirs - 1: above 0, our test favours the GPU."
    lists = {
        "Lacking one of these two tests": correlation.left_out,
        "Unmatched in our results": correlation.unmatched_ours,
        "Unmatched in 3DMark's": correlation.unmatched_theirs,
    }
    yield from (f"{what}: {', '.join(names)}" for what, names in lists.items() if names)
    if correlation.unmatched_ours and correlation.unmatched_theirs:
        yield "If two names mean one GPU, add --alias 'OURS=THEIRS'."
    if correlation.other_tests:
        yield f"Other choices for --test: {', '.join(correlation.other_tests)}"
