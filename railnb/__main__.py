import sys

from railnb.cli import main

sys.exit(main())
