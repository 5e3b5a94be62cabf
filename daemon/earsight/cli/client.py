"""Calls the running daemon, with the standard library, because it imports fastest."""

import http.client
import json
from contextlib import closing
from typing import Any
from urllib.parse import urlencode, urlsplit

from earsight.config.paths import Paths, running_address, token
from earsight.problems import StartupError


def erased(paths: Paths) -> str:
    """What to print after an erasure, which another program may have kept from finishing."""
    problems = call(paths, "/v1/status")["problems"]
    return " ".join(["Erased.", *(p["message"] for p in problems if p["part"] == "erasure")])


def call(
    paths: Paths,
    path: str,
    body: object = None,
    *,
    method: str | None = None,
    timeout_s: float | None = 10,
) -> Any:
    """By default a GET, or with a body, a POST. It gives JSON, or the text of a document."""
    if (address := running_address(paths)) is None:
        raise StartupError("the daemon is not running; start it with: earsight run")
    headers = {"Authorization": f"Bearer {token(paths)}", "Content-Type": "application/json"}
    usual, payload = ("GET", None) if body is None else ("POST", json.dumps(body))
    try:
        with closing(http.client.HTTPConnection(urlsplit(address).netloc, timeout=timeout_s)) as to:
            to.request(method or usual, path, payload, headers)
            response = to.getresponse()
            is_text = response.headers.get_content_type() == "text/markdown"
            answer: Any = response.read().decode() if is_text else json.load(response)
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise StartupError(f"the daemon at {address} did not answer: {error}") from None
    if response.status >= 400:
        raise StartupError(answer["error"]["message"])
    return answer


def request(method: str, path: str, body: object = None) -> Any:
    """As `call`, with no time limit: a change may wait for the disk, and an erasure for long."""
    return call(Paths.from_environment(), path, body, method=method, timeout_s=None)


def every_item(paths: Paths, path: str, **filters: object) -> dict[str, Any]:
    """All the pages of a listing, as one."""
    items: list[Any] = []
    page: dict[str, Any] = {"next": 0}
    while "next" in page:
        page = call(paths, f"{path}?{urlencode(filters | {'offset': page['next']})}")
        items += page["items"]
    return {"items": items}
