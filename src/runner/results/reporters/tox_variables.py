"""Gives the commands that tox starts the variables that turn gate's reporter on. Python loads it as sitecustomize."""

import json
import os
import subprocess
import sys

HERE = os.path.dirname(__file__)
original_init = subprocess.Popen.__init__


def init(self, *args, **options):
    if "tox" in sys.modules and "TOX_ENV_NAME" in (options.get("env") or {}):
        env = options["env"] = dict(options["env"])
        with open(os.path.join(HERE, "variables.json"), encoding="utf-8") as file:
            for name, value, separator in json.load(file):
                if value not in env.get(name, ""):
                    env[name] = separator.join(filter(None, [env.get(name), value]))
    original_init(self, *args, **options)


subprocess.Popen.__init__ = init

# The environment's own sitecustomize still runs.
sys.path[:] = [path for path in sys.path if path != HERE]
this = sys.modules.pop(__name__)
try:
    import sitecustomize
except ImportError:
    pass
finally:
    sys.modules.setdefault(__name__, this)
