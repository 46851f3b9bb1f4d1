package sandbox

import (
	"encoding/binary"
	"runtime"
	"slices"

	"github.com/elastic/go-seccomp-bpf/arch"
	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"

	"github.com/fencepost/fencepost/internal/fault"
)

// rule makes system calls fail with an error when all its conditions hold.
// A call is in one rule at most.
type rule struct {
	calls []string
	errno unix.Errno
	when  []condition
}

// condition tests the low 32 bits of an argument. The kernel ignores the others
// in every argument that the rules look at.
type condition struct {
	argument uint32
	test     bpf.JumpTest
	value    uint32
}

const (
	setID   = unix.S_ISUID | unix.S_ISGID
	creates = unix.O_CREAT | unix.O_TMPFILE&^unix.O_DIRECTORY

	// newestCall is the last system call that the rules were written in view of.
	// Those above it, and the x32 ones, look absent, as they do on an older kernel.
	newestCall = unix.SYS_OPEN_TREE_ATTR
)

var rules = []rule{
	// State that namespaces do not separate, and parts of the kernel that no build needs.
	{errno: unix.EPERM, calls: []string{
		"add_key", "keyctl", "request_key", "syslog", "bpf", "perf_event_open", "userfaultfd", "fanotify_init",
		"open_by_handle_at", "quotactl", "quotactl_fd", "acct", "swapon", "swapoff", "reboot", "iopl", "ioperm", "modify_ldt",
		"kexec_load", "kexec_file_load", "init_module", "finit_module", "delete_module", "settimeofday", "clock_settime",
		"unshare", "setns", "mount", "umount2", "pivot_root", "chroot",
		"open_tree", "open_tree_attr", "move_mount", "fsopen", "fsconfig", "fsmount", "fspick", "mount_setattr",
	}},
	// Control of other processes, the sandbox's first among them.
	{errno: unix.EPERM, calls: []string{"ptrace", "process_vm_readv", "process_vm_writev", "pidfd_getfd"}},
	// Ways to do what the rules below forbid with arguments that a filter cannot read.
	{errno: unix.ENOSYS, calls: []string{"io_uring_setup", "io_uring_enter", "io_uring_register", "openat2", "clone3"}},
	// In a user namespace of its own, a step would have every capability again.
	{errno: unix.EPERM, calls: []string{"clone"}, when: []condition{{0, bpf.JumpBitsSet, unix.CLONE_NEWUSER}}},
	// Other families, such as a virtual machine's sockets to its host, ignore the network namespace.
	{errno: unix.EAFNOSUPPORT, calls: []string{"socket", "socketpair"}, when: []condition{
		{0, bpf.JumpNotEqual, unix.AF_UNIX}, {0, bpf.JumpNotEqual, unix.AF_NETLINK},
		{0, bpf.JumpNotEqual, unix.AF_INET}, {0, bpf.JumpNotEqual, unix.AF_INET6},
	}},
	// A set-ID file left in a writable mount would lend our user to anyone on the host.
	{errno: unix.EPERM, calls: []string{"chmod", "fchmod", "creat", "mknod"}, when: []condition{{1, bpf.JumpBitsSet, setID}}},
	{errno: unix.EPERM, calls: []string{"fchmodat", "fchmodat2", "mknodat"}, when: []condition{{2, bpf.JumpBitsSet, setID}}},
	{errno: unix.EPERM, calls: []string{"open"}, when: []condition{{1, bpf.JumpBitsSet, creates}, {2, bpf.JumpBitsSet, setID}}},
	{errno: unix.EPERM, calls: []string{"openat"}, when: []condition{{2, bpf.JumpBitsSet, creates}, {3, bpf.JumpBitsSet, setID}}},
	// Reserving space fills a disk faster than any watchdog. Programs know this error from other file systems.
	{errno: unix.EOPNOTSUPP, calls: []string{"fallocate"}, when: []condition{{1, bpf.JumpBitsNotSet, unix.FALLOC_FL_PUNCH_HOLE}}},
}

// seccompFilter compiles the rules for bubblewrap. It takes only the call numbers
// from go-seccomp-bpf, whose own compiler lets 32-bit calls past a deny-list.
func seccompFilter() ([]byte, error) {
	machine, known := map[string]*arch.Info{"amd64": arch.X86_64, "arm64": arch.AARCH64}[runtime.GOARCH]
	if !known {
		return nil, fault.New("The sandbox has no seccomp filter for %s.", runtime.GOARCH).
			Then("Run Fencepost on amd64 or arm64.")
	}
	// The fields of the kernel's seccomp_data.
	loadCall, loadMachine := bpf.LoadAbsolute{Off: 0, Size: 4}, bpf.LoadAbsolute{Off: 4, Size: 4}
	loadArgument := func(n uint32) bpf.Instruction { return bpf.LoadAbsolute{Off: 16 + 8*n, Size: 4} }
	fail := func(errno unix.Errno) bpf.Instruction {
		return bpf.RetConstant{Val: unix.SECCOMP_RET_ERRNO | uint32(errno)}
	}
	allow := bpf.RetConstant{Val: unix.SECCOMP_RET_ALLOW}

	program := []bpf.Instruction{
		loadMachine, bpf.JumpIf{Cond: bpf.JumpEqual, Val: uint32(machine.ID), SkipTrue: 1}, bpf.RetConstant{Val: unix.SECCOMP_RET_KILL_PROCESS},
		loadCall, bpf.JumpIf{Cond: bpf.JumpLessOrEqual, Val: newestCall, SkipTrue: 1}, fail(unix.ENOSYS),
	}
	for _, r := range rules {
		verdict := []bpf.Instruction{fail(r.errno)}
		for _, c := range slices.Backward(r.when) {
			test := bpf.JumpIf{Cond: c.test, Val: c.value, SkipTrue: 1}
			verdict = append([]bpf.Instruction{loadArgument(c.argument), test, allow}, verdict...)
		}
		for _, name := range r.calls {
			if number, exists := machine.SyscallNames[name]; exists {
				program = append(program, bpf.JumpIf{Cond: bpf.JumpNotEqual, Val: uint32(number), SkipTrue: uint8(len(verdict))})
				program = append(program, verdict...)
			}
		}
	}
	raw, err := bpf.Assemble(append(program, allow))
	if err != nil {
		return nil, err
	}
	return binary.Append(nil, binary.NativeEndian, raw)
}
