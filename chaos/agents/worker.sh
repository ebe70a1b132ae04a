. "${0%/*}/common.sh"

quality=sound
case $story-$attempt in
  cancelled-*) exec sleep 3600 ;;
  stuck-* | rework-1) quality=flawed ;;
  question-*)
    case $prompt in
      *chaos-answer*) ;;
      *) echo '{"status":"question","text":"Which colour?"}' && exit ;;
    esac
    ;;
esac
echo "$quality" >"$file"
echo "I wrote $file in run $run."
