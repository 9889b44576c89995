"""The parts of a Seatbelt profile that are the same for every call."""

BASE = r"""(version 1)
(deny default)

; The default leaves these open. Another process's environment is read through the first.
(deny process-info*)
(deny file-link)

(allow process-fork process-exec)
(allow signal process-info* (target same-sandbox))
(allow file-read*)
(allow ipc-posix-sem ipc-posix-shm user-preference-read pseudo-tty)
(allow system-socket (socket-domain AF_UNIX))
(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))

; These two change a file through a read-only descriptor.
(deny system-fcntl (fcntl-command 80 110))

; Not all of kern, which also has other processes' arguments. Python's pools need kern.sysv.
(allow sysctl-read
  (sysctl-name-prefix "hw.")
  (sysctl-name-prefix "kern.argmax")
  (sysctl-name-prefix "kern.boot")
  (sysctl-name-prefix "kern.hostname")
  (sysctl-name-prefix "kern.max")
  (sysctl-name-prefix "kern.ngroups")
  (sysctl-name-prefix "kern.os")
  (sysctl-name-prefix "kern.proc.pgrp.")
  (sysctl-name-prefix "kern.proc.pid.")
  (sysctl-name-prefix "kern.secure_kernel")
  (sysctl-name-prefix "kern.sysv.")
  (sysctl-name-prefix "kern.tcsm_")
  (sysctl-name-prefix "kern.usrstack")
  (sysctl-name-prefix "kern.version")
  (sysctl-name-prefix "machdep.")
  (sysctl-name-prefix "net.routetable.")
  (sysctl-name-prefix "security.mac.lockdown")
  (sysctl-name-prefix "sysctl.")
  (sysctl-name-prefix "vm.loadavg"))

; Java and V8 ask about the processor by writing these.
(allow sysctl-write (sysctl-name "kern.grade_cputype") (sysctl-name "kern.tcsm_enable"))

(allow mach-lookup
  (global-name "com.apple.bsd.dirhelper")
  (global-name "com.apple.cfprefsd.agent")
  (global-name "com.apple.cfprefsd.daemon")
  (global-name "com.apple.fonts")
  (global-name "com.apple.FSEvents")
  (global-name "com.apple.logd")
  (global-name "com.apple.PowerManagement.control")
  (global-name "com.apple.system.logger")
  (global-name "com.apple.system.notification_center")
  (global-name "com.apple.system.opendirectoryd.libinfo")
  (global-name "com.apple.system.opendirectoryd.membership")
  (global-name "com.apple.trustd.agent"))

(allow file-write* file-ioctl
  (regex #"^/dev/(null|zero|stdout|stderr|tty|ptmx|dtracehelper|fd/[0-9]+)$"))

; A program may write to the terminals that it opens itself, and so not to the user's.
(allow file-write* file-ioctl
  (require-all (regex #"^/dev/ttys[0-9]+$") (extension "com.apple.sandbox.pty")))

; Apple's bash 3.2 asks whether it may write in these folders, and puts here-documents there.
(allow file-write-data (literal "/private/tmp") (literal "/private/var/tmp"))
(allow file-write* (regex #"^/private(/var)?/tmp/sh-(thd|np)[-.][^/]+$"))
"""

ON_A_TERMINAL = '(allow file-ioctl (regex #"^/dev/ttys[0-9]+$"))'

# Listening opens no way out. A rule for `network*` with a local address would.
LISTENING = '(allow network-bind network-inbound (local ip "localhost:*"))'

WITH_NETWORK = """(allow network* system-socket)
(allow mach-lookup
  (global-name "com.apple.networkd")
  (global-name "com.apple.ocspd")
  (global-name "com.apple.SecurityServer")
  (global-name "com.apple.SystemConfiguration.configd")
  (global-name "com.apple.SystemConfiguration.DNSConfiguration"))
"""
