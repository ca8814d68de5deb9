"""A page as Markdown, with its pictures inside the file."""

from base64 import b64encode
from collections.abc import Iterable, Iterator

from mangekyo.report.charts.pictures import picture
from mangekyo.report.charts.style import Theme
from mangekyo.report.export.markdown import escape
from mangekyo.report.page.model import Page, Section, Table


def as_markdown(page: Page, theme: Theme) -> bytes:
    blocks = [
        f"# {escape(page.title)}",
        _paragraph(page.caption),
        "\n".join(f"- {_paragraph(finding.text)}" for finding in page.findings),
        *(block for section in page.sections for block in _section(section)),
    ]
    # At the end, so that the text above can be read and pasted without them.
    for chart in (section.chart for section in page.sections if section.chart):
        png = b64encode(picture(chart, page.title, theme, "png", scale=1)).decode()
        blocks.append(f"[{chart.name}]: data:image/png;base64,{png}")
    return ("\n\n".join(filter(None, blocks)) + "\n").encode()


def _paragraph(text: str) -> str:
    """A label at its start must not begin a list, a rule or code."""
    escaped = escape(text).lstrip()
    first = escaped.partition(" ")[0]
    marks = first[:1] in ("-", "+") or (first[:-1].isdigit() and first[-1] in ".)")
    return f"&#{ord(escaped[0])};{escaped[1:]}" if marks else escaped


def _section(section: Section) -> Iterator[str]:
    yield f"## {escape(section.title)}"
    yield (
        f"![{section.chart.title}][{section.chart.name}]"
        if section.chart
        else escape(section.about)
    )
    for table in section.tables:
        if table.lines:
            yield "\n".join(_table(table))
            yield _paragraph(table.note)
    for facts in section.facts:
        yield "\n".join([_line((facts.title, "")), "|---|---|", *map(_line, facts.values)])
    yield from map(_paragraph, section.paragraphs)


def _line(cells: Iterable[str]) -> str:
    return f"| {' | '.join(map(escape, cells))} |"


def _table(table: Table) -> Iterator[str]:
    yield _line(table.headers)
    yield "|" + "".join("--:|" if numeric else "---|" for numeric in table.numeric)
    for line in table.lines:
        yield _line(f"{cell.text} {cell.detail}".strip() for cell in line)
