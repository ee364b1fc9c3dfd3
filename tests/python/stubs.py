"""Checks a function's stub against its binding."""

import ast


def _parameters(function):
    given = function.args
    names = [[argument.arg for argument in kind] for kind in (given.args, given.kwonlyargs)]
    return names, [node and ast.unparse(node) for node in given.defaults + given.kw_defaults]


def assert_bound_as_declared(module, function):
    """`function` is a node of the stub. Its binding has the same parameters, and a docstring."""
    signature, _, prose = getattr(module, function.name).__doc__.partition("\n\n")
    assert _parameters(ast.parse(f"def {signature}: ...").body[0]) == _parameters(function)
    assert prose
