"""Prints a package's public names. It parses the source, so the package's dependencies need not be installed."""

import ast
import sys
from pathlib import Path


def names_in(node, prefix=""):
    if isinstance(node, ast.AnnAssign) and not node.target.id.startswith("_"):
        yield prefix + node.target.id
    if not isinstance(node, (ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)):
        return
    if node.name.startswith("_") and (node.name == "__init__" or not node.name.endswith("__")):
        return
    name = prefix + node.name
    yield name
    if isinstance(node, ast.ClassDef):
        for member in node.body:
            yield from names_in(member, name + ".")
    else:
        yield from (f"{name}({arg.arg} at {index})" for index, arg in enumerate(node.args.args))
        yield from (f"{name}({arg.arg})" for arg in node.args.args + node.args.kwonlyargs)


package = Path(sys.argv[1])
init = ast.parse((package / "__init__.py").read_text()).body
public = next(ast.literal_eval(node.value) for node in init if isinstance(node, ast.Assign))
for statement in init:
    if isinstance(statement, ast.ImportFrom):
        imported = [alias.name for alias in statement.names if alias.name in public]
        for node in ast.parse((package / f"{statement.module}.py").read_text()).body:
            if getattr(node, "name", None) in imported:
                print(*names_in(node), sep="\n")
