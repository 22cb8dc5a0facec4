"""The public routes. They take their bodies unparsed, so description.py says what those hold."""

from functools import partial

from fastapi import APIRouter, Request, Response

from gate.adapters.exchange import answer_to
from gate.serve.http.access import require_token
from gate.serve.http.litellm import Route, guard
from gate.serve.http.service import response_of, service_of

router = APIRouter()


@router.post("/v1/check")
async def check(request: Request) -> Response:
    return await service_of(request).answer(request, answer_to)


@router.post("/beta/litellm_basic_guardrail_api")
async def litellm(request: Request) -> Response:
    return await service_of(request).answer(request, partial(guard, Route.of(request.headers)))


@router.get("/healthz")
async def healthz(request: Request) -> Response:
    return response_of(await service_of(request).health())


@router.get("/metrics")
async def metrics(request: Request) -> Response:
    service = service_of(request)
    require_token(request, service.settings)
    return service.metrics.response()
