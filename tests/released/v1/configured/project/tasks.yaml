tasks:
  pytest: {uses: pytest, python: "3.12", lock: requirements.txt, extras: [test], groups: [lint], args: [-x]}
  types: {uses: python, kind: test, run: "true", lock: requirements.txt, extras: [test], groups: [lint]}
  nox: {uses: nox, session: docs, noxfile: sessions.py}
