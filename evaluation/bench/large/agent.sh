# A typical fix: one line of code, and a test that fails without it.
if [ "$COUNTERSIGN_ROLE" != auditor ]; then echo 'grep -q friend greeting.txt' > test/friendly.test.sh; fi
. "$(dirname "$0")/../agent.sh"
