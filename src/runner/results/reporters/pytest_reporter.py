"""A pytest plugin that writes each test's outcome as a line of JSON. pytest loads it as a conftest.py."""
import json
import os
import re
import shlex
import sys
import uuid

import pytest

HERE = os.path.dirname(__file__)
FOLDER = os.environ.get("PLANGATE_REPORTS")
# pytest has put this folder on the path, where the checkout inside it could pass for a package.
sys.path[:] = [path for path in sys.path if path != HERE]


def pytest_configure(config):
    if FOLDER and "PLANGATE_REPORTS" in os.environ:
        config.pluginmanager.register(Reporter(config), "plangate")


class Reporter:
    def __init__(self, config):
        with open(os.path.join(FOLDER, "settings.json"), encoding="utf-8") as file:
            self.settings = json.load(file)
        self.root = str(config.rootdir)
        self.outcomes = {}
        self.finished = 0
        self.broken = set()
        # An xdist worker hands its outcomes to the main process.
        is_worker = hasattr(config, "workerinput")
        path = os.devnull if is_worker else os.path.join(FOLDER, "report-" + uuid.uuid4().hex)
        self.descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        self.keep_going = self.settings["keepGoing"] and not is_worker
        config.option.continue_on_collection_errors = True
        config.option.maxfail = 0

    # Bound now, because tests replace them.
    def write(self, event, write=os.write, encode=json.JSONEncoder().encode, **fields):
        write(self.descriptor, (encode(dict(fields, event=event)) + "\n").encode())

    def named(self, nodeid):
        """The rows of a parametrised test share a name, since adding one renames the others."""
        path, _, name = nodeid.partition("::")
        return {"suite": os.path.normpath(os.path.join(self.root, path)), "name": re.sub(r"(?s)\[.*\]", "", name)}

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self):
        """Workers have started by now. A pytest that a test starts is none of gate's business."""
        os.environ.pop("PLANGATE_REPORTS", None)
        options = shlex.split(os.environ.get("PYTEST_ADDOPTS", ""))
        os.environ["PYTEST_ADDOPTS"] = " ".join(shlex.quote(word) for word in options if word != "--confcutdir=" + HERE)

    def pytest_collection_modifyitems(self, items):
        if self.settings["only"] is not None:
            wanted = {(test["suite"], test["name"]) for test in self.settings["only"]}
            items[:] = [item for item in items if tuple(self.named(item.nodeid).values()) in wanted]

    def pytest_collectreport(self, report):
        if report.failed and report.nodeid not in self.broken:
            self.broken.add(report.nodeid)
            self.write("failed", suite=self.named(report.nodeid)["suite"], name="", message=message_of(report))

    def pytest_runtest_logstart(self, nodeid):
        self.write("began", **self.named(nodeid))

    def pytest_runtest_logreport(self, report):
        status, message = self.outcomes.get(report.nodeid, (None, None))
        if report.failed and status != "failed":
            status, message = "failed", message_of(report)
        elif status != "failed" and report.outcome != "rerun":
            is_subtest = hasattr(report, "context")
            if (report.skipped or hasattr(report, "wasxfail")) and not is_subtest:
                status = "skipped"
            elif report.when == "call" and not is_subtest:
                status = "passed"
        self.outcomes[report.nodeid] = status, message
        # A test whose worker has crashed gets one report, of no phase.
        if report.when not in ("setup", "call") and status:
            del self.outcomes[report.nodeid]
            self.finished += 1
            self.write(status, message=message, **self.named(report.nodeid))

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session, exitstatus):
        if self.finished < session.testscollected:
            self.write("gap", reason="pytest stopped after %d of %d tests" % (self.finished, session.testscollected))
        elif exitstatus in (2, 3, 4):
            self.write("gap", reason="pytest stopped with exit %d" % exitstatus)
        self.write("end")
        if self.keep_going and exitstatus:
            self.write("exit", code=int(exitstatus))
            session.exitstatus = 0

    def pytest_keyboard_interrupt(self):
        self.write("gap", reason="pytest was told to stop")


def message_of(report):
    crash = getattr(report.longrepr, "reprcrash", None)
    lines = report.longreprtext.splitlines()
    return crash.message if crash else "\n".join([line[1:].strip() for line in lines if line.startswith("E ")] or lines[-8:])
