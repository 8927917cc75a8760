"""The API's description, in OpenAPI 3.1."""

from typing import Any

import msgspec

from sdml import __version__
from sdml.post import Post
from sdml.review.web.api import shapes

Json = dict[str, Any]
_SHAPES = Post, shapes.Result, shapes.FlagsPage, shapes.NewLabel, shapes.StoredLabel, shapes.Error
_REFUSALS = {
    "400": "The request is not as described here.",
    "401": "The token or the password is missing or wrong.",
    "403": "The Host header is not one of sdml's, or another site's page sent the request.",
    "429": "There were too many wrong passwords. Retry-After gives the seconds to wait.",
    "503": "The database cannot be used for now.",
}


def description() -> Json:
    _, schemas = msgspec.json.schema_components(_SHAPES, ref_template=_ref("{name}")["$ref"])
    # sdml reads a post more leniently than it stores one.
    post = schemas["Post"]
    post["description"] += " It needs a title or a body. Any key may be null, and unknown keys are ignored."
    post["properties"]["kind"]["enum"].append(None)
    post["examples"] = [{"site": "superuser.com", "title": "Best weight loss pills"}]
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "sdml",
            "version": __version__,
            "description": "Spam detection for Stack Exchange.",
        },
        "security": [{"token": []}, {"password": []}, {}],
        "paths": _paths(),
        "components": {
            "schemas": schemas,
            "securitySchemes": {
                "token": {
                    "type": "http",
                    "scheme": "bearer",
                    "description": "From `sdml operators token NAME`. On loopback, with no operators and no "
                    "`web.password`, none is needed.",
                },
                "password": {"type": "http", "scheme": "basic"},
            },
        },
    }


def _paths() -> Json:
    score = {
        "operationId": "score",
        "summary": "Score a post, or an array of posts. Nothing is stored.",
        "parameters": _parameters(shapes.ScoreQuery),
        "requestBody": {"required": True, **_json(_one_or_many("Post"))},
        "responses": _responses(
            "A result for a post, or an array of results in the posts' order.",
            _one_or_many("Result"),
            {"413": f"It is over {shapes.MOST_BYTES >> 20} MiB or {shapes.MOST_POSTS:,} posts."},
        ),
    }
    flags = {
        "operationId": "listFlags",
        "summary": "List flags, newest first.",
        "parameters": _parameters(shapes.FlagsQuery),
        "responses": _responses("A page of flags.", _ref("FlagsPage"), {}),
    }
    labels = {
        "operationId": "label",
        "summary": "Label a post in the caller's name, fetching it if it was never seen.",
        "requestBody": {"required": True, **_json(_ref("NewLabel"))},
        "responses": _responses(
            "The label as stored.",
            _ref("StoredLabel"),
            {
                "404": "The site has no such post, and sdml has no copy of it.",
                "409": "Someone else gave a different label, or the post has just changed.",
                "413": "The body is over 1 MB.",
                "415": "The Content-Type is not application/json.",
                "502": "The post had to be fetched, and Stack Exchange's API failed. Try again later.",
            },
        ),
    }
    itself = {
        "operationId": "describe",
        "summary": "Get this description.",
        "responses": _responses("An OpenAPI document.", {"type": "object"}, {}),
    }
    return {
        "/api/v1/score": {"post": score},
        "/api/v1/flags": {"get": flags},
        "/api/v1/labels": {"post": labels},
        "/api/v1/openapi.json": {"get": itself},
    }


def _parameters(query: type[msgspec.Struct]) -> list[Json]:
    fields = msgspec.json.schema(query)["$defs"][query.__name__]["properties"]
    return [
        {"name": name, "in": "query", "description": schema.pop("description"), "schema": schema}
        for name, schema in fields.items()
    ]


def _responses(success: str, schema: Json, refusals: dict[str, str]) -> Json:
    errors = sorted((_REFUSALS | refusals).items())
    return {"200": {"description": success, **_json(schema)}} | {
        code: {"description": reason, **_json(_ref("Error"))} for code, reason in errors
    }


def _one_or_many(name: str) -> Json:
    return {"oneOf": [_ref(name), {"type": "array", "items": _ref(name), "maxItems": shapes.MOST_POSTS}]}


def _json(schema: Json) -> Json:
    return {"content": {"application/json": {"schema": schema}}}


def _ref(name: str) -> dict[str, str]:
    return {"$ref": f"#/components/schemas/{name}"}
