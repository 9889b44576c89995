"""What bubblewrap needs beside it: mounts cover only what exists, and each sandbox would have its own loopback."""
