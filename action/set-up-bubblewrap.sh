#!/usr/bin/env bash
# Gets bubblewrap working on an Ubuntu runner. It changes nothing on a machine where bubblewrap already works.
set -euo pipefail

works() {
  bwrap --unshare-user --unshare-pid --unshare-net --ro-bind / / --proc /proc true 2>/dev/null
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo --non-interactive "$@"; fi
}

if ! command -v bwrap >/dev/null; then
  if ! command -v apt-get >/dev/null; then
    echo "::error::Countersign needs bubblewrap. Use an Ubuntu runner, or install it in an earlier step."
    exit 1
  fi
  as_root apt-get update -qq
  as_root apt-get install -qq --no-install-recommends bubblewrap
fi

# Ubuntu 24.04 allows user namespaces only to programs whose AppArmor profile says so.
restriction=/proc/sys/kernel/apparmor_restrict_unprivileged_userns
if ! works && [[ -r $restriction && $(<"$restriction") == 1 ]]; then
  echo "abi <abi/4.0>, profile countersign-bwrap \"$(command -v bwrap)\" flags=(unconfined) { userns, }" |
    as_root apparmor_parser --replace
fi
# If bubblewrap still fails, the audit stops and names the cause.
