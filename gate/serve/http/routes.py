"""The public routes."""

from fastapi import APIRouter, Request, Response

from gate.adapters.exchange import answer_to
from gate.serve.http.service import response_of, service_of

router = APIRouter()


@router.post("/v1/check")
async def check(request: Request) -> Response:
    return await service_of(request).answer(request, answer_to)


@router.get("/healthz")
async def healthz(request: Request) -> Response:
    return response_of(await service_of(request).health())
