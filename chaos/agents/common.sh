# Sourced by both agents. $1 is the folder that they share with the harness.
desk=$1
prompt=$(cat)
brief=${prompt#*chaos-story }
set -- ${brief%%.*}
number=$1 story=$2 attempt=$COUNTERSIGN_ATTEMPT run=$COUNTERSIGN_RUN
file=story-$number-attempt-$attempt.txt

echo "$number $COUNTERSIGN_ROLE $run $$ $PWD" >>"$desk/runs"
# The harness holds an agent here while it does something to that agent's node.
while [ -e "$desk/hold-$number-$COUNTERSIGN_ROLE" ] && [ ! -e "$desk/release-$run" ]; do sleep 0.3; done
