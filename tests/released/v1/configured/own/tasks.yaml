tasks:
  lint: false
  fit: {kind: training, run: "true"}
