"""The run document's JSON Schema. `python -m mangekyo.results.schema` prints it."""

import ast
import inspect
import json
from itertools import pairwise
from typing import Any

import msgspec

from mangekyo.results import document


def schema_text() -> str:
    schema = msgspec.json.schema(document.Run)
    _describe_fields(schema["$defs"])
    head = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "Mangekyo run"}
    return json.dumps(head | schema, indent=2) + "\n"


def _describe_fields(definitions: dict[str, Any]) -> None:
    """Add the docstring under each field, which Python keeps only in the source."""
    for node in ast.parse(inspect.getsource(document)).body:
        if isinstance(node, ast.ClassDef) and node.name in definitions:
            for pair in pairwise(node.body):
                match pair:
                    case ast.AnnAssign(target=ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                        field = definitions[node.name]["properties"][name]
                        field["description"] = " ".join(text.split())


if __name__ == "__main__":
    print(schema_text(), end="")
