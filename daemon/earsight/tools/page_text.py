"""The words of a web page, without its markup."""

from html.parser import HTMLParser

_PIECE = 2**16
_UNSEEN = {"script", "style", "template", "svg", "nav"}
_INLINE = {
    "a",
    "abbr",
    "b",
    "code",
    "em",
    "i",
    "mark",
    "small",
    "span",
    "strong",
    "sub",
    "sup",
    "u",
}


def page_text(html: str, enough: int) -> str:
    """It stops reading once it has more than `enough` characters."""
    reader = _Reader()
    html += "<p>"  # unlike close(), this is quick on a page that ends in broken tags
    for start in range(0, len(html), _PIECE):
        if reader.letters <= enough:
            reader.feed(html[start : start + _PIECE])
    lines = (" ".join(line.split()) for line in "".join(reader.pieces).split("\0"))
    return "\n".join(filter(None, lines))


class _Reader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self.letters = 0
        self._unseen = 0

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._unseen += tag in _UNSEEN
        self._separate(tag)

    def handle_endtag(self, tag: str) -> None:
        self._unseen = max(0, self._unseen - (tag in _UNSEEN))
        self._separate(tag)

    def handle_data(self, data: str) -> None:
        if not self._unseen:
            self.pieces.append(data)
            self.letters += sum(map(len, data.split()))

    def _separate(self, tag: str) -> None:
        if tag not in _INLINE:
            self.pieces.append(" " if tag in ("td", "th") else "\0")
