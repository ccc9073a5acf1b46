"""The page's chart: a group of bars for each work in the tables that `comparing` makes."""

from html import escape

WIDTH, MARGIN = 760, 20
BARS_FROM, LONGEST_BAR = 280, 390
LINE, BAR = 22, 14
OURS = "Nymgate"
TITLE = "CPU time per request. Shorter is better; each group has its own scale."
# It brings its own background, as a page's theme need not be the one that the browser reports.
STYLE = """
svg { --paper: #fff; --ink: #1f2328; --ours: #0969da; --theirs: #8c959f }
@media (prefers-color-scheme: dark) {
  svg { --paper: #0d1117; --ink: #e6edf3; --ours: #58a6ff; --theirs: #6e7681 }
}
text { font: 13px system-ui, sans-serif; fill: var(--ink) }
.work { font-weight: 600 }
.paper { fill: var(--paper) }
.ours { fill: var(--ours) }
.theirs { fill: var(--theirs) }
"""


def groups(rows):
    """Each work's microseconds by contender. A row that names no work continues the one above."""
    works = {}
    for work, ours, rival, theirs, *_ in rows:
        if work:
            bars = works[work] = {OURS: int(ours.replace(",", ""))}
        bars[rival] = int(theirs.replace(",", ""))
    return works


def duration(microseconds):
    if microseconds < 1000:
        return f"{microseconds} µs"
    return f"{microseconds / 1000:,.{1 if microseconds < 100_000 else 0}f} ms"


def text(x, y, words, attributes=""):
    return f'<text x="{x:.0f}" y="{y}" {attributes}>{escape(words)}</text>'


def draw(rows):
    y = MARGIN + BAR
    shapes = [text(MARGIN, y, TITLE)]
    for work, bars in groups(rows).items():
        y += LINE + BAR
        shapes.append(text(MARGIN, y, work, 'class="work"'))
        for name, microseconds in bars.items():
            y += LINE
            length = max(LONGEST_BAR * microseconds / max(bars.values()), 1)
            place = f'x="{BARS_FROM}" y="{y - BAR + 2}" width="{length:.1f}" height="{BAR}"'
            shapes += [
                text(BARS_FROM - 10, y, name, 'text-anchor="end"'),
                f'<rect class="{"ours" if name == OURS else "theirs"}" {place}/>',
                text(BARS_FROM + length + 8, y, duration(microseconds)),
            ]
    size = f'width="{WIDTH}" viewBox="0 0 {WIDTH} {y + MARGIN}"'
    opening = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} role="img">',
        f"<title>{TITLE}</title>",
        f"<style>{STYLE}</style>",
        '<rect class="paper" width="100%" height="100%" rx="6"/>',
    ]
    return "\n".join([*opening, *shapes, "</svg>\n"])
