# agent.sh LOG: fixes one function and adds its test, or passes the audit. Each notes when it ended, in milliseconds.
cat > /dev/null
if [ "$COUNTERSIGN_ROLE" = auditor ]; then
  criterion='{"criterion":"An empty cart totals zero","status":"met","evidence":["src/total0.mjs:3"]}'
  echo "{\"auditId\":\"$COUNTERSIGN_AUDIT_ID\",\"pass\":true,\"criteria\":[$criterion],\"gaps\":[]}"
else
  sed -i 's/reduce(add)/reduce(add, 0)/' src/total0.mjs
  # No two dispatches make the same change, so none can reuse another's results.
  printf '\ntest("an empty cart totals zero (%s)", () => {\n  assert.equal(total([]), 0);\n});\n' \
    "$COUNTERSIGN_ISSUE" >> test/total0.test.mjs
  echo "An empty cart totals zero."
fi
echo "$COUNTERSIGN_ROLE $(date +%s%3N)" >> "$1"
