"""The figures on the performance page, each benchmark's between a pair of markers."""

import re


def _section(name):
    return re.compile(rf"(?<=<!-- begin {name} -->\n).*?(?=<!-- end {name} -->)", re.DOTALL)


def sections(page):
    return re.findall(r"<!-- begin (\w+) -->", page)


def read(page, name):
    if not (found := _section(name).search(page)):
        raise ValueError(
            f"The page needs the markers <!-- begin {name} --> and <!-- end {name} -->"
        )
    return found[0]


def rewritten(page, name, figures):
    read(page, name)
    # A blank line on each side, or Markdown would take the figures for part of the comment.
    return _section(name).sub(lambda _: f"\n{figures.strip()}\n\n", page, count=1)


def table_rows(figures):
    """The cells of the first table, below its heading."""
    table = re.search(r"(^\|.*\n)+", figures, re.MULTILINE)
    lines = table[0].splitlines()[2:] if table else []
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]
