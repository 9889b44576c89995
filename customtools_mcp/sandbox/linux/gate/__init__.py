"""The gate: process 1 of a bubblewrap sandbox, which refuses protected names as they are written.

Landlock takes from the program every right to write in the watched folders. Seccomp hands those
system calls to the gate, which makes the allowed ones itself. Any other call goes back to the
kernel, where Landlock decides. So a race, an unknown call or a crash can only end in a refusal.

The gate starts with every confined call, so it imports only what Python loads quickly.
"""
