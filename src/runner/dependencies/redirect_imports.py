"""Leads Python to the tested checkout. It runs at start-up, once Python has read its environment's .pth files."""
import json, os, sys
from importlib.util import find_spec

with open(os.path.join(os.path.dirname(__file__), "places.json"), encoding="utf-8") as places:
    CHECKOUT, ORIGINALS, ROOTS = json.load(places)

def is_inside(folder, path):
    return (path + os.sep).startswith(folder + os.sep)

def is_installed(path):
    return any(part in ("site-packages", "dist-packages") for part in path.split(os.sep))

def moved(path):
    is_pythons = is_installed(path) or is_inside(os.path.dirname(os.path.dirname(os.__file__)), path)
    for original in [] if is_pythons else ORIGINALS:
        if is_inside(original, path):
            return CHECKOUT + path[len(original):]
    return path

def names_in(folder):
    return sorted(os.listdir(folder)) if os.path.isdir(folder) else []

def follow_editable_installs():
    sys.path[:] = map(moved, sys.path)
    # Python has skipped the folders that the sandbox hides.
    for site in list(filter(is_installed, sys.path)):
        for file in (os.path.join(site, name) for name in names_in(site) if name.endswith(".pth")):
            if os.access(file, os.R_OK):
                with open(file, encoding="utf-8", errors="replace") as lines:
                    sys.path += [moved(line) for line in map(str.strip, lines) if moved(line) not in [line] + sys.path]
    for finder in [module for name, module in sys.modules.items() if name.startswith("__editable__")]:
        for name, path in getattr(finder, "MAPPING", {}).items():
            finder.MAPPING[name] = moved(path)
        for paths in getattr(finder, "NAMESPACES", {}).values():
            paths[:] = map(moved, paths)

def has_other_copy(name):
    spec = name.isidentifier() and not name.startswith("__") and find_spec(name)
    places = ([spec.origin] if spec.has_location else spec.submodule_search_locations or []) if spec else []
    return any(is_installed(place) or moved(place) != place for place in places)

def come_before_other_copies():
    first = next((index for index, path in enumerate(sys.path) if is_installed(path)), len(sys.path))
    sys.path[first:first] = [root for root in ROOTS if any(has_other_copy(os.path.splitext(name)[0]) for name in names_in(root))]

try:
    sys.path[:] = [path for path in sys.path if path != os.path.dirname(__file__)]
    follow_editable_installs()
    come_before_other_copies()
except Exception as error:
    # Python would only warn, and go on to test the wrong code.
    print("gate could not lead Python to the tested checkout:", repr(error), file=sys.stderr, flush=True)
    os._exit(126)

this = sys.modules.pop(__name__)
try:
    import sitecustomize
except ImportError:
    pass
finally:
    sys.modules.setdefault(__name__, this)
