from preceptor.cli.main import main

raise SystemExit(main())
