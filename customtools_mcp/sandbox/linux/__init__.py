"""The Linux sandbox: mounts and namespaces from bubblewrap, and a gate inside them."""
