"""The proxy through which a confined call reaches the hosts on its list, and no others."""
