"""Every failure leaves as `{"error": {"code", "message"}}`."""

import logging

from aiohttp import web
from aiohttp.typedefs import Handler
from pydantic import ValidationError

log = logging.getLogger(__name__)


class ApiError(Exception):
    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(message)
        self.status = status
        self.code = code


@web.middleware
async def as_json(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except ApiError as error:
        return _response(error.status, error.code, str(error))
    except web.HTTPException as error:
        code = error.reason.lower().replace(" ", "_")
        return _response(error.status, code, error.text or error.reason)
    except Exception:
        log.exception("%s %r failed", request.method, request.path)
        return _response(500, "internal", "The request failed. See the daemon's log.")


def invalid(error: ValidationError) -> ApiError:
    first = error.errors()[0]
    field = ".".join(map(str, first["loc"])) or "body"
    return ApiError(400, "invalid_request", f"{field}: {first['msg']}")


def _response(status: int, code: str, message: str) -> web.Response:
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    body = {"error": {"code": code, "message": message}}
    return web.json_response(body, status=status, headers=headers)
