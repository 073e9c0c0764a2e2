"""`python -m nn8_host`, for when pip's folder of scripts is not on PATH."""

import sys

from nn8_host.cli import main

sys.exit(main())
