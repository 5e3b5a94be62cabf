"""Finds what the device says in the source, and keeps the catalogues in step with it.

`python -m tests.support.messages` brings every catalogue up to date, with a blank for each new
message. `python -m tests.support.messages pt` starts another.
"""

import ast
import re
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from babel.messages import Catalog, pofile

from earsight.i18n.catalog import FOLDER

SOURCE = FOLDER.parent
UNSPOKEN = Path(__file__).with_name("unspoken.txt")

_TEMPLATES = {"msg": 1, "plural": 2}
"""How many of its first arguments are templates."""
_SPOKEN_ARGUMENT = {
    **dict.fromkeys(["Action", "Announcement", "Answer", "Ending", "Phrase"], 0),
    **dict.fromkeys(["say", "read_out", "confirm"], 0),
    **dict.fromkeys(["ToolError", "NotFound", "NotDone", "NoPicture"], 0),
    **dict.fromkeys(["DeviceError", "InDoubt", "RemoteError", "StoreError"], 0),
    **dict.fromkeys(["InteractionError", "LiveError", "report", "_Ended"], 1),
}
"""What follows that argument is a fix, which is only shown."""
_SPOKEN_KEYWORDS = {"announcement", "advice", "verb"}
_NEVER_SPOKEN = re.compile(
    r"log\.\w+|re\.\w+|\w+Error|Field|Finding|Result|CallRefused|TooManyCalls|Withdrawn|"
    r"CannotSpeak|reworded"
)
_FIX = re.compile(r"(.*_)?fix", re.IGNORECASE)
_SENTENCE = re.compile(
    r"[A-Z][a-z']*[ ,:.].*(?:[.?!] ?|: )(?:\{\})?|[A-Z][a-z]+\.|\{\} .*[a-z].*\.", re.S
)
_HEADERS = ("Language", "Plural-Forms", "Content-Type")


class Source(NamedTuple):
    messages: dict[str | tuple[str, str], set[str]]
    """Each with the files that hold it."""
    unmarked: list[tuple[str, str, ast.expr]]
    """The file, the function or constant, and the text."""


@cache
def source() -> Source:
    found = Source({}, [])
    for file in sorted(SOURCE.rglob("*.py")):
        name, tree = str(file.relative_to(SOURCE)), ast.parse(file.read_bytes())
        for id in messages_in(tree):
            found.messages.setdefault(id, set()).add(name)
        found.unmarked.extend((name, *each) for each in unmarked_in(tree))
    return found


def messages_in(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and (count := _TEMPLATES.get(getattr(node.func, "id", ""))):
            texts = [each.value for each in node.args[:count] if isinstance(each, ast.Constant)]
            if texts:
                yield texts[0] if count == 1 else tuple(texts)


def unmarked_in(node, owner="", *, spoken=False) -> Iterator[tuple[str, ast.expr]]:
    """Any text on its way to the speaker, and any whole sentence that is not plainly for others."""
    match node:
        case ast.Expr(ast.Constant()):
            return
        case ast.Constant(str(text)):
            if _SENTENCE.fullmatch(text) or (spoken and re.search(r"[a-z]{2}", text)):
                yield owner, node
            return
        case ast.JoinedStr(values):  # it would also turn a message within it into plain English
            if spoken or _SENTENCE.fullmatch("".join(map(_literal, values))):
                yield owner, node
            return
        case ast.Call():
            yield from _unmarked_in_call(node, owner)
            return
        case ast.Assign([ast.Name(name)]) | ast.FunctionDef(name) if _FIX.fullmatch(name):
            return
        case ast.Assign([ast.Name(name)]) | ast.FunctionDef(name) | ast.AsyncFunctionDef(name):
            owner = owner or name
    spoken = spoken and isinstance(node, ast.IfExp | ast.BoolOp | ast.BinOp)
    for child in ast.iter_child_nodes(node):
        is_condition = isinstance(node, ast.IfExp) and child is node.test
        yield from unmarked_in(child, owner, spoken=spoken and not is_condition)


def _literal(part):
    return part.value if isinstance(part, ast.Constant) else "{}"


def _unmarked_in_call(call, owner):
    whole = ast.unparse(call.func)
    name = whole.rpartition(".")[2]
    index = _SPOKEN_ARGUMENT.get(name)
    if index is not None:
        arguments = call.args[index : index + 1]
    else:
        is_for_others = _NEVER_SPOKEN.fullmatch(whole) or _FIX.fullmatch(name)
        arguments = [] if is_for_others else [call.func, *call.args]
    for argument in arguments:
        is_template = argument in call.args[: _TEMPLATES.get(whole, 0)]
        if not (is_template and isinstance(argument, ast.Constant)):
            yield from unmarked_in(argument, owner, spoken=is_template or index is not None)
    for keyword in call.keywords:
        spoken = keyword.arg in _SPOKEN_KEYWORDS
        if spoken or (arguments and keyword.arg != "fix"):
            yield from unmarked_in(keyword.value, owner, spoken=spoken)


def bypassing():
    """The unmarked text that `unspoken.txt` does not account for."""
    lines = [line.split() for line in UNSPOKEN.read_text().splitlines() if line[:1] not in "#"]
    return [
        f"{file}:{node.lineno} in {owner}: {ast.unparse(node)[:100]}"
        for file, owner, node in source().unmarked
        if not any(file.startswith(path) and owner in (names or [owner]) for path, *names in lines)
    ]


def read(file: Path) -> Catalog:
    with file.open(encoding="utf-8-sig") as lines:
        return pofile.read_po(lines, abort_invalid=True)


def update(file: Path) -> None:
    old = read(file) if file.exists() else Catalog(file.stem, header_comment="#")
    new = Catalog(old.locale, header_comment=old.header_comment)
    new.mime_headers = [("Plural-Forms", old.plural_forms)]
    for id, files in source().messages.items():
        blank = "" if isinstance(id, str) else ("",) * new.num_plurals
        kept = old.get(id)
        string = kept.string if kept and kept.id == id else blank
        new.add(id, string, [(name, None) for name in sorted(files)]).flags.clear()
    headers = [f'"{name}: {value}\\n"' for name, value in new.mime_headers if name in _HEADERS]
    entries = pofile.generate_po(new, width=0, omit_header=True, sort_by="location")
    opening = [new.header_comment, 'msgid ""', 'msgstr ""', *headers, "", ""]
    file.write_text("\n".join(opening) + "".join(entries).rstrip() + "\n", "utf-8")


if __name__ == "__main__":
    for each in [FOLDER / f"{name}.po" for name in sys.argv[1:]] or FOLDER.glob("*.po"):
        update(each)
