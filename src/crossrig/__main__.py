from crossrig.cli.main import main

raise SystemExit(main())
