"""From a policy to a confined command. A back end is used only after it has passed the self-test on this machine."""
