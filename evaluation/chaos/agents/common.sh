# Sourced by both agents. $1 is the folder that they share with the harness.
desk=$1
# Before the prompt is read, since a frozen node sends it only when it wakes.
started=$(date +%s%3N)
prompt=$(cat)
brief=${prompt#*chaos-story }
set -- ${brief%%.*}
number=$1 story=$2 pair=$3 attempt=$COUNTERSIGN_ATTEMPT run=$COUNTERSIGN_RUN
file=story-$number-attempt-$attempt.txt
case $prompt in *chaos-answer*) answered=answered ;; *) answered=unanswered ;; esac
job=attempt-$attempt/${COUNTERSIGN_STEP:-audit}/$answered

echo "$number $COUNTERSIGN_ROLE $run $job $started $$ $PWD" >>"$desk/runs"
# The harness holds an agent here while it does something to that agent's node.
while [ -e "$desk/hold-$number-$COUNTERSIGN_ROLE" ] && [ ! -e "$desk/release-$run" ]; do sleep 0.3; done
trap 'echo "$run $$ $(date +%s%3N)" >>"$desk/finished"' EXIT
