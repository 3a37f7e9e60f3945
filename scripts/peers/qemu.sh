#!/usr/bin/env bash
# Installs qemu-user, which runs the robot's arm64 binary on this machine, and libfaketime, which gives
# that emulated robot a clock of its own. Only the emulator that is not static can load it.
set -euo pipefail
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../lib.sh"

need_debian qemu-user-static qemu-user libfaketime
