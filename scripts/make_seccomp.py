"""Write the bubblewrap engine's seccomp filters. Needs pyseccomp and the system's libseccomp.

The filter is an allow-list. Any other call fails with ENOSYS, as on an older kernel, which makes
libraries fall back: glibc from clone3 to clone, libuv from io_uring to epoll.
"""

from __future__ import annotations

import errno
import socket
import tempfile
from pathlib import Path

import pyseccomp as seccomp

FOLDER = Path(__file__).parent.parent / "nb_sandbox" / "engines" / "local"
ARCHITECTURES = {"x86_64": seccomp.Arch.X86_64, "aarch64": seccomp.Arch.AARCH64}

# Only calls that libseccomp 2.5.4 knows by name, so that later versions make the same filter.
ALLOWED = {
    "descriptors": """read write readv writev pread64 pwrite64 preadv pwritev preadv2 pwritev2
        lseek close close_range dup dup2 dup3 fcntl flock pipe pipe2 sendfile splice tee
        copy_file_range fsync fdatasync sync syncfs sync_file_range fadvise64 readahead fallocate
        ftruncate io_setup io_destroy io_submit io_cancel io_getevents io_pgetevents""",
    "files": """open openat openat2 creat stat lstat fstat newfstatat statx statfs fstatfs access
        faccessat faccessat2 getdents getdents64 getcwd chdir fchdir mkdir mkdirat rmdir rename
        renameat renameat2 link linkat symlink symlinkat readlink readlinkat unlink unlinkat
        truncate chmod fchmod fchmodat chown fchown lchown fchownat mknod mknodat umask utime
        utimes utimensat futimesat getxattr lgetxattr fgetxattr setxattr lsetxattr fsetxattr
        listxattr llistxattr flistxattr removexattr lremovexattr fremovexattr""",
    "events": """poll ppoll select pselect6 epoll_create epoll_create1 epoll_ctl epoll_wait
        epoll_pwait epoll_pwait2 eventfd eventfd2 signalfd signalfd4 inotify_init inotify_init1
        inotify_add_watch inotify_rm_watch futex futex_waitv set_robust_list get_robust_list""",
    "memory": """brk mmap munmap mremap mprotect madvise msync mincore mlock mlock2 munlock
        mlockall munlockall membarrier memfd_create pkey_alloc pkey_free pkey_mprotect""",
    "processes": """fork vfork execve execveat exit exit_group wait4 waitid getpid getppid gettid
        getpgid getpgrp setpgid getsid setsid set_tid_address arch_prctl prctl rseq getrlimit
        setrlimit prlimit64 getrusage times pidfd_open pidfd_send_signal ptrace process_vm_readv
        process_vm_writev seccomp landlock_create_ruleset landlock_add_rule
        landlock_restrict_self""",
    "scheduling": """sched_yield sched_getaffinity sched_setaffinity sched_getparam sched_setparam
        sched_getscheduler sched_setscheduler sched_getattr sched_setattr sched_get_priority_max
        sched_get_priority_min sched_rr_get_interval getpriority setpriority ioprio_get ioprio_set
        getcpu""",
    "identity": """getuid geteuid getresuid getgid getegid getresgid getgroups setuid setreuid
        setresuid setfsuid setgid setregid setresgid setfsgid setgroups capget capset""",
    "signals": """kill tkill tgkill pause sigaltstack rt_sigaction rt_sigprocmask rt_sigreturn
        rt_sigpending rt_sigsuspend rt_sigtimedwait rt_sigqueueinfo rt_tgsigqueueinfo
        restart_syscall""",
    "time": """time gettimeofday clock_gettime clock_getres clock_nanosleep nanosleep alarm
        getitimer setitimer timer_create timer_delete timer_settime timer_gettime timer_getoverrun
        timerfd_create timerfd_settime timerfd_gettime""",
    "sockets": """bind listen accept accept4 connect shutdown getsockname getpeername getsockopt
        setsockopt sendto sendmsg sendmmsg recvfrom recvmsg recvmmsg""",
    "ipc": """shmget shmat shmdt shmctl semget semop semtimedop semctl msgget msgsnd msgrcv msgctl
        mq_open mq_unlink mq_timedsend mq_timedreceive mq_notify mq_getsetattr""",
    "system": "uname sysinfo getrandom",
}

# Programs expect these to exist, and explain EPERM better than ENOSYS.
FORBIDDEN = """unshare setns mount umount2 pivot_root chroot keyctl add_key request_key bpf
    perf_event_open userfaultfd sethostname setdomainname settimeofday clock_settime reboot syslog
    swapon swapoff acct init_module finit_module delete_module kexec_load open_by_handle_at
    get_mempolicy set_mempolicy mbind"""

# CLONE_NEWNS, then NEWCGROUP, NEWUTS, NEWIPC, NEWUSER, NEWPID and NEWNET.
NAMESPACES = (1 << 17, *(1 << bit for bit in range(25, 31)))
# TIOCSTI and TIOCLINUX type into a terminal; TIOCSETD loads a line discipline into the kernel.
TERMINAL_REQUESTS = (0x5412, 0x541C, 0x5423)
# The default, PER_LINUX32, ADDR_NO_RANDOMIZE (debuggers ask for it), and "tell me which".
PERSONALITIES = (0, 0x8, 0x40000, 0xFFFFFFFF)
_INT = 0xFFFFFFFF


def _new(architecture: str, default: int) -> seccomp.SyscallFilter:
    rules = seccomp.SyscallFilter(default)
    if not rules.exist_arch(ARCHITECTURES[architecture]):
        rules.remove_arch(seccomp.Arch.NATIVE)
        rules.add_arch(ARCHITECTURES[architecture])
    # Other ABIs (i386, x32, 32-bit Arm) number their calls differently.
    rules.set_attr(seccomp.Attr.ACT_BADARCH, seccomp.KILL_PROCESS)
    return rules


def _allowed(architecture: str) -> seccomp.SyscallFilter:
    rules = _new(architecture, seccomp.ERRNO(errno.ENOSYS))
    for name in " ".join(ALLOWED.values()).split():
        rules.add_rule(seccomp.ALLOW, name)
    for name in FORBIDDEN.split():
        rules.add_rule(seccomp.ERRNO(errno.EPERM), name)
    for name in ("clone", "ioctl", "socket", "socketpair"):  # narrowed by the second filter
        rules.add_rule(seccomp.ALLOW, name)
    for value in PERSONALITIES:
        rules.add_rule(seccomp.ALLOW, "personality", seccomp.Arg(0, seccomp.MASKED_EQ, _INT, value))
    return rules


def _narrowed(architecture: str) -> seccomp.SyscallFilter:
    """libseccomp can't except some arguments from an allowed call, so a second filter does."""
    rules = _new(architecture, seccomp.ALLOW)

    def refuse(code: int, name: str, *arguments: seccomp.Arg) -> None:
        rules.add_rule(seccomp.ERRNO(code), name, *arguments)

    for flag in NAMESPACES:
        refuse(errno.EPERM, "clone", seccomp.Arg(0, seccomp.MASKED_EQ, flag, flag))
    for request in TERMINAL_REQUESTS:  # the kernel ignores the upper half, so we must too
        refuse(errno.EPERM, "ioctl", seccomp.Arg(1, seccomp.MASKED_EQ, _INT, request))
    families = (socket.AF_UNIX, socket.AF_INET, socket.AF_INET6, socket.AF_NETLINK)
    for name in ("socket", "socketpair"):
        refuse(errno.EAFNOSUPPORT, name, seccomp.Arg(0, seccomp.GT, max(families)))
        for family in sorted(set(range(max(families))) - set(families)):
            refuse(errno.EAFNOSUPPORT, name, seccomp.Arg(0, seccomp.EQ, family))
    # Of netlink, only routing, which lists the network interfaces.
    netlink = seccomp.Arg(0, seccomp.EQ, socket.AF_NETLINK)
    refuse(errno.EPROTONOSUPPORT, "socket", netlink, seccomp.Arg(2, seccomp.NE, 0))
    return rules


def filters() -> dict[str, bytes]:
    """Each file's name and its BPF program."""
    programs = {}
    for architecture in ARCHITECTURES:
        for kind, make in (("calls", _allowed), ("arguments", _narrowed)):
            with tempfile.TemporaryFile() as file:
                make(architecture).export_bpf(file)
                file.seek(0)
                programs[f"{architecture}-{kind}.bpf"] = file.read()
    return programs


if __name__ == "__main__":
    for name, program in filters().items():
        (FOLDER / name).write_bytes(program)
