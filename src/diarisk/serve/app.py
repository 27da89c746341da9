"""The routes. Nothing here logs a request."""

import json
from dataclasses import asdict
from importlib.resources import files
from typing import Any

from fastapi import FastAPI, HTTPException, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.openapi.utils import get_openapi
from fastapi.responses import HTMLResponse, JSONResponse, Response

from diarisk.estimate import metrics_json
from diarisk.files import finite
from diarisk.report.pages import page
from diarisk.serve.following import Following
from diarisk.serve.guard import Guard
from diarisk.serve.records import Batch, One, answer, request_schema
from diarisk.tracking.records import validations

MAX_BYTES = 8 * 2**20
_PAGE_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'unsafe-inline'; img-src data:"
    ),
    "Cache-Control": "no-store",
}


def create_app(following: Following, token: str | None) -> FastAPI:
    # FastAPI's own documentation pages load scripts from a CDN, so they are left out.
    app = FastAPI(openapi_url=None)
    app.add_middleware(Guard, token=token)

    @app.post("/predict", response_model=None, responses={200: {"model": One | Batch}})
    async def predict(request: Request, explain: bool = False) -> JSONResponse:
        """Score one record or a list of them."""
        body = await _body(request)
        return await run_in_threadpool(
            lambda: JSONResponse(answer(following.current, _parsed(body), explain))
        )

    @app.get("/health")
    async def health() -> dict[str, str]:
        """`stale` means that the alias could not be followed, and the last good model is still served."""
        return {"status": "stale" if following.problem else "ok", "model": following.current.label}

    @app.get("/card")
    def card() -> Any:
        """The model card."""
        model = following.current
        metrics = metrics_json(model.card.metrics)
        inputs = [
            {key: getattr(column, key) for key in ("name", "label", "unit", "levels", "seen")}
            for column in model.schema.columns
        ]
        evidence = {
            key: [vars(one) | {"metrics": metrics_json(one.metrics)} for one in entries]
            for key, entries in (
                ("history", model.card.history),
                ("validations", validations(following.store, model)),
            )
        }
        return finite(
            asdict(model.card)
            | evidence
            | {"model": model.label, "threshold": model.threshold, "metrics": metrics, "inputs": inputs}
        )

    @app.get("/openapi.json", include_in_schema=False)
    def openapi() -> dict[str, Any]:
        model = following.current
        schema = get_openapi(
            title=f"diarisk: {model.card.name}",
            summary=f"The risk of {model.card.condition}",
            version=model.label,
            routes=app.routes,
        )
        schema["paths"]["/predict"]["post"]["requestBody"] = {
            "required": True,
            "content": {"application/json": {"schema": request_schema(model)}},
        }
        return schema

    @app.get("/", include_in_schema=False)
    def calculator() -> HTMLResponse:
        return HTMLResponse(page("calculator", model=following.current), headers=_PAGE_HEADERS)

    @app.get("/card.html", include_in_schema=False)
    def card_page() -> HTMLResponse:
        model = following.current
        return HTMLResponse(
            page("card", model=model, validations=validations(following.store, model)), headers=_PAGE_HEADERS
        )

    @app.get("/calculator.js", include_in_schema=False)
    def script() -> Response:
        return Response(
            files("diarisk.serve").joinpath("calculator.js").read_bytes(), media_type="text/javascript"
        )

    return app


async def _body(request: Request) -> bytes:
    too_large = HTTPException(
        413, f"The body is over the limit of {MAX_BYTES // 2**20} MiB. Send fewer records."
    )
    if int(request.headers.get("content-length", 0)) > MAX_BYTES:
        raise too_large
    body = bytearray()
    async for block in request.stream():
        body += block
        if len(body) > MAX_BYTES:
            raise too_large
    return bytes(body)


def _parsed(body: bytes) -> object:
    try:
        return json.loads(body, parse_int=float)
    except ValueError, RecursionError:
        raise HTTPException(400, "The body is not valid JSON.") from None
