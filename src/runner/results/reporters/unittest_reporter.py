"""Has unittest's runner write each test's outcome as a line of JSON. Python loads it as sitecustomize."""
import collections
import json
import os
import re
import sys
import traceback
import unittest

HERE = os.path.dirname(__file__)
FOLDER = os.path.dirname(HERE)
# Of one test. Past that, its subtests count through the test alone.
MAX_SUBTESTS = 1000
original_run = unittest.TextTestRunner.run


def file_of(module):
    """Also for a module that failed to load."""
    loaded = getattr(sys.modules.get(module), "__file__", None)
    stems = [os.path.join(folder, *module.split(".")) for folder in sys.path]
    files = [loaded] if loaded else [stem + ending for stem in stems for ending in (".py", "/__init__.py")]
    return next((os.path.abspath(file) for file in files if os.path.exists(file)), module)


def named(test):
    kind = type(test)
    if kind.__name__ in ("_FailedTest", "ModuleSkipped"):
        return {"suite": file_of(test._testMethodName), "name": ""}
    if kind.__name__ == "_ErrorHolder":  # "setUpClass (module.Class)"
        where = re.sub(r".*\((.*)\)$", r"\1", test.id())
        return {"suite": file_of(where if where in sys.modules else where.rpartition(".")[0]), "name": ""}
    if kind.__module__ == "doctest":
        return {"suite": "doctest", "name": test.id(), "isInline": True}
    if test.id().startswith(kind.__module__ + "."):
        found = {"suite": file_of(kind.__module__), "name": test.id()[len(kind.__module__) + 1:]}
        owner = next((base for base in kind.__mro__ if getattr(test, "_testMethodName", "") in vars(base)), kind)
        return found if owner.__module__ == kind.__module__ else dict(found, declaredIn=file_of(owner.__module__))
    return {"suite": kind.__module__, "name": test.id()}


def narrow(suite, is_wanted):
    for test in suite._tests:
        if hasattr(test, "_tests"):
            narrow(test, is_wanted)
    suite._tests[:] = [test for test in suite._tests if hasattr(test, "_tests") or is_wanted(**named(test))]


def listen(result, write):
    running = {}
    subtests = collections.Counter()

    def after(method, listener):
        inner = getattr(result, method)
        setattr(result, method, lambda *args: (inner(*args), listener(*args))[0])

    def start(test):
        running[id(test)] = (None, None)
        write("began", **named(test))

    def settle(test, status, error=None):
        message = error and "".join(traceback.format_exception_only(*error[:2])).split("Traceback")[-1]
        if hasattr(test, "test_case"):
            settle_subtest(test, status, message)
            if status == "failed":
                settle(test.test_case, status, error)
            return
        if type(test).__name__ == "_FailedTest":
            status = "unloadable"
        if id(test) not in running:
            write(status, message=message, **named(test))
        elif running[id(test)][0] != "failed":
            running[id(test)] = (status, message)

    def settle_subtest(subtest, status, message):
        test = subtest.test_case
        subtests[test.id()] += 1
        if subtests[test.id()] <= MAX_SUBTESTS:
            # How an object prints is the code's own business, so only a plain value names a row.
            is_plain = lambda value: isinstance(value, (str, int, float, type(None)))
            words = [str(subtest._message)] if is_plain(subtest._message) else []
            words += ["%s=%r" % pair if is_plain(pair[1]) else pair[0] for pair in subtest.params.items()]
            write(status, message=message, row="[%s]" % ", ".join(words), **named(test))

    def stop(test):
        status, message = running.pop(id(test), (None, None))
        if sys.exc_info()[0] is not KeyboardInterrupt:
            write(status or "skipped", message=message, **named(test))

    after("startTest", start)
    after("stopTest", stop)
    after("addSuccess", lambda test: settle(test, "passed"))
    after("addError", lambda test, error: settle(test, "failed", error))
    after("addFailure", lambda test, error: settle(test, "failed", error))
    after("addUnexpectedSuccess", lambda test: settle(test, "failed"))
    after("addSubTest", lambda _, subtest, error: settle(subtest, "failed" if error else "passed", error))
    after("addSkip", lambda test, _: settle(test, "skipped"))
    after("addExpectedFailure", lambda test, _: settle(test, "expected-failure"))
    return result


def run(self, test):
    with open(os.path.join(FOLDER, "settings.json"), encoding="utf-8") as file:
        settings = json.load(file)
    descriptor = os.open(os.path.join(FOLDER, "report-" + os.urandom(8).hex()), os.O_WRONLY | os.O_CREAT)

    # Bound now, because tests replace them.
    def write(event, write=os.write, encode=json.JSONEncoder().encode, **fields):
        write(descriptor, (encode(dict(fields, event=event)) + "\n").encode())

    if settings["selection"] is not None and hasattr(test, "_tests"):
        wanted = {(one["suite"], one["name"]) for one in settings["selection"]}
        narrow(test, lambda suite, name, **_: not name or (suite, name) in wanted or (suite, "") in wanted)
    if settings["leftOut"] and hasattr(test, "_tests"):
        left_out = set(settings["leftOut"])
        narrow(test, lambda suite, **_: suite not in left_out)
    make_result = self._makeResult
    self._makeResult = lambda: listen(make_result(), write)
    self.failfast = False
    # A runner that a test starts, here or in another process, is none of gate's business.
    unittest.TextTestRunner.run = original_run
    os.environ["PLANGATE_NESTED"] = "1"
    result = original_run(self, test)
    os.environ.pop("PLANGATE_NESTED", None)
    unittest.TextTestRunner.run = run

    if result.shouldStop:
        write("gap", reason="unittest was told to stop")
    faults = [test for test, _ in result.failures + result.errors] + list(result.unexpectedSuccesses)
    write("end", failed=len({getattr(test, "test_case", test).id() for test in faults}))
    write("exit", code=int(not result.wasSuccessful()))
    # Django counts these lists for its exit code.
    if os.path.exists(os.path.join(FOLDER, "keep-going")):
        result.failures, result.errors, result.unexpectedSuccesses = [], [], []
    return result


if "PLANGATE_NESTED" not in os.environ:
    unittest.TextTestRunner.run = run

# The environment's own sitecustomize still runs.
sys.path[:] = [path for path in sys.path if path != HERE]
this = sys.modules.pop(__name__)
try:
    import sitecustomize
except ImportError:
    pass
finally:
    sys.modules.setdefault(__name__, this)
