"""A pytest plugin that writes each test's outcome as a line of JSON. pytest loads it as a conftest.py."""
import collections
import functools
import inspect
import json
import os
import re
import shlex
import sys
import uuid

import pytest

HERE = os.path.dirname(__file__)
FOLDER = os.environ.get("PLANGATE_REPORTS")
# Of one test. Past that, its subtests count through the test alone.
MAX_SUBTESTS = 1000
# pytest has put this folder on the path, where the checkout inside it could pass for a package.
sys.path[:] = [path for path in sys.path if path != HERE]


def pytest_configure(config):
    if FOLDER and "PLANGATE_REPORTS" in os.environ:
        config.pluginmanager.register(Reporter(config), "plangate")


class Reporter:
    def __init__(self, config):
        with open(os.path.join(FOLDER, "settings.json"), encoding="utf-8") as file:
            settings = json.load(file)
        self.selection, self.left_out = settings["selection"], set(settings["leftOut"])
        self.retried = set()
        self.root = str(config.rootdir)
        self.details = {}
        self.outcomes = {}
        self.subtests = collections.Counter()
        self.finished = 0
        self.broken = set()
        # An xdist worker hands its outcomes to the main process.
        is_worker = hasattr(config, "workerinput")
        path = os.devnull if is_worker else os.path.join(FOLDER, "report-" + uuid.uuid4().hex)
        self.descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        self.keep_going = os.path.exists(os.path.join(FOLDER, "keep-going")) and not is_worker
        config.option.continue_on_collection_errors = True
        config.option.maxfail = 0

    # Bound now, because tests replace them.
    def write(self, event, write=os.write, encode=json.JSONEncoder().encode, **fields):
        write(self.descriptor, (encode(dict(fields, event=event)) + "\n").encode())

    def named(self, nodeid):
        """Without the row, and without the @group that xdist appends."""
        path, _, name = nodeid.partition("::")
        return {"suite": os.path.normpath(os.path.join(self.root, path)), "name": re.sub(r"(?s)[\[@].*", "", name)}

    def described(self, nodeid):
        return dict(self.named(nodeid), key=nodeid, **self.details.get(nodeid, {}))

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self):
        """Workers have started by now. A pytest that a test starts is none of gate's business."""
        os.environ.pop("PLANGATE_REPORTS", None)
        options = shlex.split(os.environ.get("PYTEST_ADDOPTS", ""))
        os.environ["PYTEST_ADDOPTS"] = " ".join(shlex.quote(word) for word in options if word != "--confcutdir=" + HERE)

    def pytest_collection_modifyitems(self, items):
        if self.left_out:
            items[:] = [item for item in items if self.named(item.nodeid)["suite"] not in self.left_out]
        if self.selection is not None:
            wanted = {(test["suite"], test["name"]) for test in self.selection}
            is_wanted = lambda suite, name: (suite, name) in wanted or (suite, "") in wanted
            items[:] = [item for item in items if is_wanted(**self.named(item.nodeid))]

    def pytest_collectreport(self, report):
        if not report.passed and report.nodeid not in self.broken:
            self.broken.add(report.nodeid)
            status, message = ("unloadable", message_of(report)) if report.failed else ("skipped", None)
            self.write(status, suite=self.named(report.nodeid)["suite"], name="", message=message)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, item):
        """Under xdist only a worker has the item, and the report takes this along."""
        (yield).get_result().plangate = details_of(item)

    def pytest_runtest_logstart(self, nodeid):
        self.write("began", **self.described(nodeid))

    def pytest_runtest_logreport(self, report):
        nodeid = report.nodeid
        if nodeid not in self.details and hasattr(report, "plangate"):
            self.details[nodeid] = report.plangate
            self.write("began", **self.described(nodeid))
        if report.outcome == "rerun":
            self.retried.add(nodeid)
            self.outcomes.pop(nodeid, None)
            return
        status, message = self.outcomes.get(nodeid, (None, None))
        if hasattr(report, "context"):
            self.write_subtest(report)
        if status != "failed" and (report.failed or not hasattr(report, "context")):
            status, message = status_of(report) or status, report.failed and message_of(report)
        self.outcomes[nodeid] = status, message
        # A test whose worker has crashed gets one report, of no phase.
        if report.when not in ("setup", "call") and status:
            self.finished += 1
            self.write(status, message=message or None, isFlaky=nodeid in self.retried, **self.described(nodeid))
            for table in (self.outcomes, self.details, self.subtests):
                table.pop(nodeid, None)

    def write_subtest(self, report):
        self.subtests[report.nodeid] += 1
        if self.subtests[report.nodeid] <= MAX_SUBTESTS:
            test, context = self.described(report.nodeid), report.context
            words = [str(context.msg)] * bool(context.msg) + [word_for(*pair) for pair in sorted(context.kwargs.items())]
            test.update(key="subtest", row="%s[%s]" % (test.get("row", ""), ", ".join(words)))
            self.write(status_of(report) or "passed", message=message_of(report) if report.failed else None, **test)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_sessionfinish(self, session):
        yield
        # Another plugin may have just failed the session.
        if session.exitstatus == 5 and self.left_out:  # This shard has no test.
            session.exitstatus = 0
        exitstatus = session.exitstatus
        if self.finished < session.testscollected:
            self.write("gap", reason="pytest stopped after %d of %d tests" % (self.finished, session.testscollected))
        elif exitstatus in (2, 3, 4):
            self.write("gap", reason="pytest stopped with exit %d" % exitstatus)
        stats = getattr(session.config.pluginmanager.get_plugin("terminalreporter"), "stats", {})
        self.write("end", failed=len({report.nodeid for kind in ("failed", "error") for report in stats.get(kind, [])}))
        # A coverage threshold, for one.
        self.write("exit", code=int(exitstatus), mayFailAlone=True)
        if self.keep_going:
            session.exitstatus = 0
        sys.excepthook = functools.partial(self.crashed, sys.excepthook)

    def crashed(self, excepthook, kind, error, traceback):
        """In its last clean-up pytest raises the errors that no test answered for."""
        self.write("failed", suite="", name="", message=str(error))
        excepthook(kind, error, traceback)

    def pytest_keyboard_interrupt(self):
        self.write("gap", reason="pytest was told to stop")


def word_for(name, value):
    """How an object prints is the code's own business, so only a plain value names a row. pytest may give its repr."""
    text = str(value)
    is_plain = isinstance(value, (str, int, float, type(None))) and not re.search(r"^<|^[\w.]+\(| at 0x", text)
    return "%s=%s" % (name, text) if is_plain else name


def details_of(item):
    """A value that has no name of its own is called after its argument and its row, such as `case3`."""
    details = {}
    if not isinstance(item, pytest.Function) and str(item.fspath).endswith(".py"):
        details["isInline"] = True
    code = getattr(inspect.unwrap(getattr(item, "function", None)), "__code__", None)
    if code and code.co_name == item.originalname and code.co_filename != str(item.fspath):
        details["declaredIn"] = code.co_filename
    if hasattr(item, "callspec"):
        numbered = "(?:%s)\\d+" % "|".join(map(re.escape, item.callspec.params))
        parts = item.callspec.id.split("-")
        kept = [part for part in parts if not re.fullmatch(numbered, part)]
        if kept:
            details["row"] = "[%s]" % "-".join(kept)
        if kept != parts:
            details["position"] = item.callspec.id
    return details


def status_of(report):
    """None for a phase that decides nothing. A test that passes where a failure was allowed may be flaky."""
    if report.failed:
        return "failed"
    if hasattr(report, "wasxfail"):
        return "expected-failure" if report.skipped and "[NOTRUN]" not in report.wasxfail else "skipped"
    if report.skipped:
        return "skipped"
    return "passed" if report.when == "call" else None


def message_of(report):
    crash = getattr(report.longrepr, "reprcrash", None)
    lines = report.longreprtext.splitlines()
    return crash.message if crash else "\n".join([line[1:].strip() for line in lines if line.startswith("E ")] or lines[-8:])
