. "${0%/*}/common.sh"

read -r quality <"$file"
if [ "$quality" = sound ]; then
  git rev-parse HEAD >>"$desk/passed" || exit
  pass=true status=met gaps=
else
  pass=false status=unmet gaps="\"Run $run found $file flawed.\""
fi
printf '{"auditId":"%s","pass":%s,"gaps":[%s],"criteria":[{"criterion":"%s","status":"%s","evidence":["%s"]}]}\n' \
  "$COUNTERSIGN_AUDIT_ID" "$pass" "$gaps" "Run $run finds $file sound" "$status" "$file"
