"""Draws the figures that are ratios to a peer, each against its target, as an SVG."""

from html import escape

LABELS, BARS, ROW = 400, 340, 26


def chart(figures):
    ratios = [each for each in figures if each.unit.startswith("of ") and each.unit.endswith("'s")]
    height, peer = ROW * (len(ratios) + 2), LABELS + BARS
    rows = "\n".join(row(each, ROW * (number + 1)) for number, each in enumerate(ratios))
    return f"""\
<svg xmlns="http://www.w3.org/2000/svg" width="{peer + 60}" height="{height}" \
font-family="sans-serif" font-size="13">
<rect width="100%" height="100%" fill="white"/>
<text x="{LABELS}" y="16">earsight, as a share of the peer's. Shorter is better.</text>
{rows}
<text x="{LABELS}" y="{height - 8}">Grey is the peer, and the black mark is the target.</text>
</svg>
"""


def row(figure, top):
    colour, base = "#2a7ab0" if figure.met else "#c8502d", top + 14
    label = escape(f"{figure.name}, beside {figure.unit[3:-2]}")
    parts = [
        f'<text x="{LABELS - 8}" y="{base}" text-anchor="end">{label}</text>',
        bar(0, BARS, top, "#e4e4e4"),
        bar(0, BARS * min(1, figure.value), top, colour),
        bar(BARS * figure.at_most - 1, 2, top, "black") if figure.at_most else "",
        f'<text x="{LABELS + BARS + 8}" y="{base}">{figure.value:.2f}</text>',
    ]
    return "".join(parts)


def bar(start, length, top, colour):
    place = f'x="{LABELS + start:.0f}" y="{top}" width="{length:.0f}" height="19"'
    return f'<rect {place} fill="{colour}"/>'
