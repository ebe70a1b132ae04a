# by-hand.sh URL MIRROR SCRATCH AGENT CHECK BRANCH: a dispatch's git work, with no queue, tracker, guard or supervision.
# The worker starts after the first two commands.
set -e
url=$1 mirror=$2 scratch=$3 agent=$4 check=$5 branch=$6
fetch() { git -C "$mirror" fetch --quiet "$url" +refs/heads/main:refs/heads/main; }
checkout() { git clone --quiet --shared --branch "$1" "$mirror" "$scratch/$2"; cd "$scratch/$2"; }

fetch
checkout main work
sh "$agent" < /dev/null
git add --all
git commit --quiet --message "Greet people warmly ($branch)"
git -C "$mirror" fetch --quiet "$scratch/work" "HEAD:refs/heads/$branch"
git -C "$mirror" push --quiet "$url" "$branch:refs/by-hand/$branch"

fetch
checkout "$branch" check
sh -c "$check" > /dev/null
checkout "$branch" audit
git diff origin/main HEAD | COUNTERSIGN_ROLE=auditor sh "$agent" > /dev/null

fetch
git -C "$mirror" push --quiet "$url" "$branch:refs/heads/$branch"
cd /
rm -rf "$scratch"
