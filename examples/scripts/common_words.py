"""Print the N most common words on stdin."""

import re
import sys
from collections import Counter

for word, count in Counter(re.findall(r"\w+", sys.stdin.read().lower())).most_common(int(sys.argv[1])):
    print(count, word)
