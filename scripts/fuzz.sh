#!/usr/bin/env bash
# Runs each fuzz test for $FUZZTIME, or those whose "folder name" matches $ONLY. Arguments go to go test.
# Go saves a failing input under the package's testdata/fuzz, where it is then a quick test.
set -euo pipefail

failed=0
while read -r folder name; do
  echo "$folder $name"
  go test "$folder" -run '^$' -fuzz "^$name\$" -fuzztime "$FUZZTIME" "$@" </dev/null || failed=$((failed + 1))
done < <(grep -r --include '*_test.go' '^func Fuzz' . | sed -E 's|/[^/]*:func ([^(]*).*| \1|' | grep -E -- "${ONLY:-}" | sort)
if ((failed > 0)); then
  echo "$failed of the fuzz tests failed." >&2
  exit 1
fi
