"""The OpenAPI description. Workers read a request as every surface does, so these models only describe it."""

from typing import Any, Literal

from pydantic import BaseModel, Field
from pydantic.json_schema import models_json_schema

from gate.draft import CHANNELS, DRAFT_KINDS
from gate.match import Action
from gate.serve.http.litellm import USER_FIELDS
from gate.version import __version__

Texts = str | list[str] | None
_SCHEMAS = "#/components/schemas/{model}"
_FAILURES = {
    400: "The request is not valid HTTP.",
    401: "The token is missing or wrong.",
    403: "The Host or the Origin is not this server's.",
    408: "The body did not arrive in time.",
    413: "The body is too large.",
    415: "The body is not declared as uncompressed JSON.",
    422: "The request has no meaning, or the draft cannot be read.",
    500: "The check failed.",
    503: "The server is busy, or its policy or store cannot be used.",
    504: "The check took too long.",
}


class _Closed(BaseModel, extra="forbid", use_attribute_docstrings=True):
    pass


class File(_Closed):
    name: str
    """It is checked too, and never opened."""
    base64: str


class Fact(_Closed):
    text: str
    context: str
    id: str | None = None
    action: Action = "block"


class Audience(_Closed):
    name: str
    reads: list[str] = []
    shared: bool = True


class Check(_Closed):
    text: str = Field(examples=["We finish the rollout on Friday."])
    to: str | list[str | Audience] | None = None
    """Audiences, contexts, addresses, remotes or handles. Without a reader, the draft is checked as public."""
    untrusted_to: Texts = None
    """Recipients that a model or an end user chose. They never name an audience or a context."""
    files: list[File] | None = None
    user: str | None = None
    """Guard this user's memory, and the common one."""
    facts: list[Fact] | None = None
    known: Texts | dict[str, Texts] = None
    """Texts that every recipient already has, or that each has by name."""
    notes: Texts = None
    """Editorial feedback given while drafting."""
    channel: Literal[CHANNELS] | Literal[""] | None = None  # type: ignore[valid-type]
    kind: Literal[DRAFT_KINDS] | None = None  # type: ignore[valid-type]
    strict: bool | None = None
    """Block what would only be flagged."""
    allow: Texts = None
    """Rule or source ids to release for this check."""
    id: Any = None
    """It comes back unchanged, as does `meta`."""
    meta: Any = None


class _Open(BaseModel, use_attribute_docstrings=True):
    """A later release may add fields to an answer."""


class Kind(_Open):
    type: int | None
    action: Action
    rule: str


class Finding(Kind):
    context: str | None
    source: str | None
    part: str
    start: int | None
    """This and `end` count Unicode code points in the part, and not UTF-16 units or bytes."""
    end: int | None
    line: int | None
    column: int | None
    text: str | None
    message: str
    say: str | None


class _Answer(_Open):
    version: int
    id: Any
    meta: Any = None
    findings: list[Finding]


class Report(_Answer):
    verdict: Literal["pass", "flag", "block"]
    audiences: list[str]
    feedback: str = ""
    """What to tell the model that wrote the draft, where something was found."""


class Error(_Answer):
    verdict: Literal["error"]
    error: str


class Health(_Open):
    status: Literal["ok"]


class GuardrailCall(_Open):
    input_type: Literal["request", "response"]
    texts: list[str] | None = None
    images: list[str] | None = None
    tool_calls: list[dict[str, Any]] | None = None
    tools: list[dict[str, Any]] | None = None
    structured_messages: list[dict[str, Any]] | None = None
    request_data: Any = None


class GuardrailAnswer(_Open):
    action: Literal["NONE", "BLOCKED"]
    blocked_reason: str = ""
    verdict: Literal["pass", "flag", "block"]
    findings: list[Kind]


def describe(*, has_token: bool) -> dict[str, Any]:
    models = (Check, Report, Error, Health, GuardrailCall, GuardrailAnswer)
    _, schemas = models_json_schema([(model, "validation") for model in models], ref_template=_SCHEMAS)
    check = _operation("check", "Check a draft. A report has status 200 whatever its verdict.", _json(Report), Check)
    litellm = _operation("litellm", "Answer LiteLLM's generic guardrail.", _json(GuardrailAnswer), GuardrailCall)
    litellm["parameters"] = [
        _header("Gate-Client", "Who reads responses. The default is the public."),
        _header("Gate-Provider", "Who reads requests. The default is the public."),
        _header("Gate-User-Field", "The field of `request_data` that names the user.", enum=["", *USER_FIELDS]),
    ]
    health = _operation("health", "Answer 200 only while the policy and the store load.", _json(Health))
    metrics = _operation("metrics", "Give counts for Prometheus.", {"text/plain": {"schema": {"type": "string"}}})
    tokens = {
        "bearer": {"type": "http", "scheme": "bearer"},
        "key": {"type": "apiKey", "in": "header", "name": "x-api-key"},
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": "gate", "version": __version__},
        "paths": {
            "/v1/check": {"post": check},
            "/beta/litellm_basic_guardrail_api": {"post": litellm},
            "/healthz": {"get": health | {"security": []}},
            "/metrics": {"get": metrics},
        },
        "security": [{name: []} for name in tokens if has_token],
        "components": {"schemas": schemas["$defs"], "securitySchemes": tokens},
    }


def _operation(name: str, summary: str, content: object, body: type[BaseModel] | None = None) -> dict[str, Any]:
    responses: dict[str, object] = {"200": {"description": "The answer.", "content": content}}
    for status, meaning in _FAILURES.items():
        if body or status not in (408, 413, 415, 422):
            responses[str(status)] = {"description": meaning, "content": _json(Error)}
    takes = {"requestBody": {"required": True, "content": _json(body)}} if body else {}
    return {"operationId": name, "summary": summary, **takes, "responses": responses}


def _json(model: type[BaseModel]) -> dict[str, Any]:
    return {"application/json": {"schema": {"$ref": _SCHEMAS.format(model=model.__name__)}}}


def _header(name: str, meaning: str, **schema: object) -> dict[str, Any]:
    return {"name": name, "in": "header", "description": meaning, "schema": {"type": "string", **schema}}
