set -e
for step in 1 2 3; do
  if [ ! -e "$CROSSRIG_CHECKPOINT/$step" ]; then
    echo "step $step by ${TRAINER:-nobody}" > "$CROSSRIG_CHECKPOINT/partial"
    mv "$CROSSRIG_CHECKPOINT/partial" "$CROSSRIG_CHECKPOINT/$step"
  fi
done
cat "$CROSSRIG_CHECKPOINT"/* > model.made
echo '{"loss": 0.25, "steps": 3}' > "$CROSSRIG_METRICS"
