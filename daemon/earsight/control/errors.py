"""Every failure leaves as `{"error": {"code", "message"}}`."""

import logging

from aiohttp import web
from aiohttp.typedefs import Handler
from pydantic import ValidationError

from earsight.actions import ToolError
from earsight.interactions import Failure
from earsight.orders import NotFound
from earsight.store import StoreError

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
    except NotFound as error:
        return _response(404, "not_found", str(error))
    except ToolError as error:
        status, code = (400, "invalid_request") if error.retry else (409, "conflict")
        return _response(status, code, str(error))
    except Failure as failure:
        return _response(502, "gemini", str(failure))
    except StoreError as error:
        return _response(507, "store", f"Nothing can be saved: {error}.")
    except web.HTTPException as error:
        code = error.reason.lower().replace(" ", "_")
        return _response(error.status, code, error.text or error.reason)
    except Exception:
        log.exception("%s %r failed", request.method, request.path)
        return _response(500, "internal", "The request failed. See the daemon's log.")


def invalid(error: ValidationError) -> ApiError:
    first = error.errors(include_url=False, include_input=False)[0]
    field = ".".join(str(step)[:200] for step in first["loc"]) or "body"
    return ApiError(400, "invalid_request", f"{field}: {first['msg']}")


def _response(status: int, code: str, message: str) -> web.Response:
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    body = {"error": {"code": code, "message": message}}
    return web.json_response(body, status=status, headers=headers)
