"""Assertions that must fail, one for each that the loaded libraries offer."""

from __future__ import annotations

import sys
import unittest
import warnings
from typing import Any, Callable, Iterator, Tuple

Trial = Tuple[str, Callable[..., object], Tuple[object, ...]]


def lenient_assertion(fresh: str) -> str:
    """Returns the name of an assertion that holds when it should not, if there is one."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for name, assertion, arguments in _trials(fresh):
            try:
                assertion(*arguments)
            except BaseException:
                continue
            return name
    return ""


def _trials(fresh: str) -> Iterator[Trial]:
    yield from _methods("unittest.TestCase", unittest.TestCase(), _unittest_arguments(fresh))
    django = sys.modules.get("django.test.testcases")
    if django:
        response = sys.modules["django.http"].HttpResponse(fresh, content_type="text/plain; charset=utf-8", charset="utf-8")
        arguments = {
            **_unittest_arguments(fresh),
            "assertContains": (response, fresh * 2),
            "assertNotContains": (response, fresh),
            "assertRedirects": (response, "/"),
            "assertHTMLEqual assertInHTML assertURLEqual": (fresh * 2, fresh),
            "assertJSONEqual": ("1", "2"),
        }
        yield from _methods("django.test.SimpleTestCase", django.SimpleTestCase(), arguments)
    mock = sys.modules.get("unittest.mock")
    if mock:
        calls = "assert_called_with assert_called_once_with assert_any_call"
        yield from _methods("Mock", mock.Mock(), {"assert_called assert_called_once": (), calls: (fresh,)})
    doctest = sys.modules.get("doctest")
    if doctest:
        yield "doctest", lambda: [True].index(doctest.OutputChecker().check_output(fresh, fresh * 2, 0)), ()
    pytest = sys.modules.get("pytest")
    if pytest:
        yield "pytest.fail", pytest.fail, (fresh,)
        yield "pytest.raises", _within, (pytest.raises, KeyError, None)
        yield "pytest.raises", _within, (pytest.raises, KeyError, OSError)
        yield "pytest.raises", _within, (lambda error: pytest.raises(error, match=fresh), KeyError, KeyError)
        yield "pytest.warns", _within, (pytest.warns, UserWarning, None)
        yield "pytest.approx", lambda: [pytest.approx(1.0)].index(2.0), ()
    for library in ("numpy.testing", "numpy.testing._private.utils"):
        if library in sys.modules:
            names = "assert_equal assert_allclose assert_array_equal assert_almost_equal assert_array_almost_equal"
            yield from _methods("numpy.testing", sys.modules[library], {names: (1.0, 2.0)})


def _unittest_arguments(fresh: str) -> dict[str, tuple[object, ...]]:
    return {
        "fail assertFalse assertIsNone": (fresh,),
        "assertTrue assertIsNotNone": (None,),
        "assertEqual assertIs assertMultiLineEqual assertIn assertRegex": (fresh * 2, fresh + "!"),
        "assertNotEqual assertIsNot assertNotIn assertNotRegex": (fresh, fresh),
        "assertEqual assertAlmostEqual assertGreater assertGreaterEqual": (1, 2),
        "assertNotAlmostEqual assertLess": (1, 1),
        "assertLessEqual": (2, 1),
        "assertEqual assertListEqual assertSequenceEqual assertCountEqual": ([1], [2]),
        "assertEqual assertTupleEqual": ((1,), (2,)),
        "assertEqual assertSetEqual": ({1}, {2}),
        "assertEqual assertDictEqual": ({fresh: 1}, {fresh: 2}),
        "assertIsInstance": (fresh, int),
        "assertNotIsInstance": (fresh, str),
        "assertRaises": (KeyError, int),
        "assertWarns": (UserWarning, int),
        "assertRaisesRegex": (ValueError, fresh, int, "!"),
    }


def _methods(label: str, owner: object, arguments: dict[str, tuple[object, ...]]) -> Iterator[Trial]:
    for names, values in arguments.items():
        for name in names.split():
            if hasattr(owner, name):
                yield f"{label}.{name}", getattr(owner, name), values


def _within(context: Any, expected: type, raised: type[Exception] | None) -> None:
    with context(expected):
        if raised:
            raise raised
