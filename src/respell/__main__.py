"""`python -m respell`."""

import sys

from respell.cli.main import main

sys.exit(main())
