import sys

from abduce.cli.main import main

sys.exit(main())
