"""Usage: under-seccomp.py PROFILE [--without CALL,...] PROGRAM [ARGUMENT...]

Starts a program as the compose file's worker is started: under a Docker seccomp profile, with no_new_privs, and not
as root. It knows only the fields that our profile uses, and fails on any other.
"""

import json
import os
import sys

import seccomp

NOBODY = 65534

with open(sys.argv[1]) as file:
    profile = json.load(file)
argv, without = sys.argv[2:], []
if argv[0] == "--without":
    argv, without = argv[2:], argv[1].split(",")

assert set(profile) == {"defaultAction", "defaultErrnoRet", "syscalls"}
assert profile["defaultAction"] == "SCMP_ACT_ERRNO"
rules = seccomp.SyscallFilter(seccomp.ERRNO(profile["defaultErrnoRet"]))
for rule in profile["syscalls"]:
    assert set(rule) <= {"comment", "action", "names", "args"}
    assert rule["action"] == "SCMP_ACT_ALLOW"
    assert all(arg["op"] == "SCMP_CMP_EQ" for arg in rule.get("args", []))
    conditions = [seccomp.Arg(arg["index"], seccomp.EQ, arg["value"]) for arg in rule.get("args", [])]
    for name in rule["names"]:
        # Like runc, skip a call that is newer than this libseccomp.
        if name not in without and seccomp.resolve_syscall(seccomp.Arch.NATIVE, name) != -1:
            rules.add_rule(seccomp.ALLOW, name, *conditions)

if os.getuid() == 0:
    os.setgroups([])
    os.setgid(NOBODY)
    os.setuid(NOBODY)
rules.load()
os.execvp(argv[0], argv)
