. "${0%/*}/common.sh"

quality=sound
case $story-$attempt in
  cancelled-*) exec sleep 3600 ;;
  stuck-* | rework-1) quality=flawed ;;
  planned-*)
    step() { printf '{"name":"s%s","title":"Part %s","prompt":"Do it."}' "$1" "$1"; }
    # A step whose forerunner was lost, or that runs again after a later one, gives up.
    case $COUNTERSIGN_STEP in
      plan) echo "{\"why\":\"It is risky.\",\"steps\":[$(step 1),$(step 2),$(step 3)]}" && exit ;;
      s1) [ ! -e "story-$number-s2" ] && touch "story-$number-s1" && exit ;;
      s2) [ -e "story-$number-s1" ] && [ ! -e "$file" ] && touch "story-$number-s2" && exit ;;
      s3) [ -e "story-$number-s2" ] ;;
    esac || { echo '{"status":"blocked","text":"The steps are out of order."}' && exit; }
    ;;
  clash-*)
    # Both of a pair take the same port, until the worker is shown the check's output.
    case $prompt in *chaos-clash*) echo "2$number" ;; *) echo "1$pair" ;; esac >"ports/story-$number"
    ;;
  conflict-*)
    if [ -e "pair-$pair.txt" ]; then sed -i '/^[<=>|]\{7\}/d' "pair-$pair.txt"; else echo "$number" >"pair-$pair.txt"; fi
    ;;
  question-*) [ "$answered" = answered ] || { echo '{"status":"question","text":"Which colour?"}' && exit; } ;;
esac
echo "$quality" >"$file"
echo "I wrote $file in run $run."
