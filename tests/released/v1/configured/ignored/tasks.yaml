tasks:
  t: {run: "true"}
