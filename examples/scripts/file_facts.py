"""Print a file's size, line count and digest as JSON."""

import hashlib
import json
import sys
from pathlib import Path

content = Path(sys.argv[1]).read_bytes()
facts = {"bytes": len(content), "lines": content.count(b"\n"), "sha256": hashlib.sha256(content).hexdigest()}
print(json.dumps(facts))
