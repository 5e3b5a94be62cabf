"""Writes the tables of docs/reference/settings.md from the typed settings and their docstrings.

Run it after changing a setting: `.venv/bin/python -m tests.support.settings_page`
"""

import ast
import inspect
import json
from itertools import pairwise
from pathlib import Path

from pydantic import SecretStr

from earsight.config.settings import Settings

PAGE = Path(__file__).parents[2] / "docs/reference/settings.md"
MARK = "<!-- The rest is written by: python -m tests.support.settings_page -->\n"
KINDS = {"boolean": "`true`, `false`", "string": "text", "array": "list", "object": "table"}


def page():
    tables = dict(Settings.all_tables())
    parts = [PAGE.read_text().partition(MARK)[0] + MARK]
    for path, section in sorted(tables.items()):
        names = [
            n for n in section.model_fields if not {(*path, n), (*path, n, "NAME")} & {*tables}
        ]
        parts.append(f"## `[{'.'.join(path)}]`\n" if path else "## Outside any table\n")
        if path and section.__doc__:
            parts.append(f"{inspect.cleandoc(section.__doc__)}\n")
        rows = "".join(f"| {' | '.join(row(path, section, name))} |\n" for name in names)
        parts.append(f"| Setting | Default | Values | Meaning |\n|---|---|---|---|\n{rows}")
    return "\n".join(parts)


def row(path, section, name):
    owner = next(base for base in section.__mro__ if name in inspect.get_annotations(base))
    key, meaning = ".".join((*path, name)), docstrings(owner).get(name)
    assert meaning, f"{key} needs a docstring on the line below it, in {inspect.getfile(section)}"
    schema = section.model_json_schema()["properties"][name]
    return f"`{key}`", default(section.model_fields[name]), values(schema), meaning


def docstrings(section):
    """Pydantic can read these too, but the daemon would pay for that at every start."""
    [definition] = ast.parse(inspect.getsource(section)).body
    return {
        field.target.id: " ".join(below.value.value.split())
        for field, below in pairwise(definition.body)
        if isinstance(field, ast.AnnAssign) and isinstance(below, ast.Expr)
    }


def default(field):
    if field.is_required():
        return "required"
    value = field.get_default(call_default_factory=True)
    if isinstance(value, SecretStr):
        value = value.get_secret_value()
    return "" if value in (None, "", (), {}) else f"`{json.dumps(value)}`"


def values(schema):
    schema = schema.get("anyOf", [schema])[0]  # the other is null, which TOML cannot say
    if "enum" in schema:
        return ", ".join(f"`{choice}`" for choice in schema["enum"])
    if "maximum" not in schema:
        return KINDS.get(schema["type"], schema["type"])
    least = (
        f"{schema['minimum']:,}" if "minimum" in schema else f"over {schema['exclusiveMinimum']}"
    )
    return f"{least} to {schema['maximum']:,}"


if __name__ == "__main__":
    PAGE.write_text(page())
