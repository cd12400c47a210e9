# Gives a CI runner the sandbox and the package managers that gate will need. It runs nothing from the checkout.
# A step that fails is only reported here: gate then says what is missing.
has() { command -v "$1" >/dev/null; }
tracks() { [ -n "$(git ls-files -- ":(glob)**/$1")" ]; }
as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo -n "$@"; fi; }
warn() { echo "::warning::plangate could not install $1"; }

if has apt-get && ! has bwrap; then
  { as_root apt-get update -q && as_root apt-get install -qy bubblewrap; } || warn bubblewrap
fi
# Ubuntu 24.04 forbids the namespaces that bubblewrap needs.
if has bwrap && ! bwrap --unshare-all --ro-bind / / true 2>/dev/null; then
  as_root sysctl -q kernel.apparmor_restrict_unprivileged_userns=0 || warn 'a working sandbox'
fi

tools=${RUNNER_TEMP:?}/plangate-tools
mkdir -p "$tools/bin"
echo "$tools/bin" >>"${GITHUB_PATH:?}"
managers=
if tracks pnpm-lock.yaml && ! has pnpm; then managers=pnpm; fi
if tracks .yarnrc.yml || { tracks yarn.lock && ! has yarn; }; then managers="$managers yarn"; fi
bun=
if tracks bun.lock && ! has bun; then bun=yes; fi
packages=
if tracks uv.lock && ! has uv; then packages=uv; fi
if tracks poetry.lock && ! has poetry; then packages="$packages poetry"; fi

# Away from the checkout, whose settings could name another registry.
cd "$tools" || exit
if [ -n "$managers" ]; then
  # Corepack fetches the version that the project's manifest names.
  { npm install --global --prefix "$tools" corepack && bin/corepack enable --install-directory bin $managers; } || warn "$managers"
fi
if [ -n "$bun" ]; then npm install --global --prefix "$tools" bun || warn bun; fi
if [ -n "$packages" ]; then
  { python3 -m venv lib/python && lib/python/bin/pip install --quiet $packages; } || warn "$packages"
  for name in $packages; do ln -s "$tools/lib/python/bin/$name" bin/; done
fi
