# The check of the repo that merges: no two files in ports/ may name the same port. $1 is the folder that it
# shares with the harness, where it logs the tree that it was really given.
desk=$1
stories=
for file in story-*-attempt-1.txt; do
  [ -e "$file" ] || continue
  number=${file#story-} number=${number%%-*}
  stories=$stories,$number
  # The harness holds the check here while it does something to the check's node, or to the base.
  [ -e "$desk/hold-$number-check" ] || continue
  echo "$number check $COUNTERSIGN_RUN check $(date +%s%3N) $$ $PWD" >>"$desk/runs"
  while [ -e "$desk/hold-$number-check" ] && [ ! -e "$desk/release-$COUNTERSIGN_RUN" ]; do sleep 0.3; done
done

export GIT_INDEX_FILE="$desk/index-$$"
tree=$(git add --all && git write-tree) || exit
rm "$GIT_INDEX_FILE"
taken=$(sort ports/* | uniq -d)
status=0
[ -z "$taken" ] || { status=1 && echo "Error: chaos-clash on port $taken"; }
echo "$tree $status $(date +%s%3N) $stories $PWD" >>"$desk/checks"
exit $status
