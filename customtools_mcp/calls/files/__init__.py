"""The `files` toolkit, which runs in the server. A Refusal raised here is the call's failure."""
