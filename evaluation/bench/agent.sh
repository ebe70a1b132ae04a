# An agent that costs next to nothing. The worker reports the moment that it started, in nanoseconds.
started=$(date +%s%N)
cat > /dev/null
if [ "$COUNTERSIGN_ROLE" = auditor ]; then
  criterion='{"criterion":"The greeting is friendly","status":"met","evidence":["greeting.txt:1"]}'
  echo "{\"auditId\":\"$COUNTERSIGN_AUDIT_ID\",\"pass\":true,\"criteria\":[$criterion],\"gaps\":[]}"
else
  echo "hello, friend" > greeting.txt
  echo "I warmed up the greeting. Started at $started."
fi
