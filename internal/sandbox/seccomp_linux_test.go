package sandbox

import (
	"encoding/binary"
	"runtime"
	"slices"
	"testing"

	"github.com/elastic/go-seccomp-bpf/arch"
	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

func TestRulesNameEachCallOnceAndCorrectly(t *testing.T) {
	absentOnARM := []string{"chmod", "creat", "mknod", "open", "iopl", "ioperm", "modify_ldt"}
	seen := map[string]bool{}
	for _, r := range rules {
		for _, name := range r.calls {
			_, onAMD := arch.X86_64.SyscallNames[name]
			_, onARM := arch.AARCH64.SyscallNames[name]
			if !onAMD || onARM == slices.Contains(absentOnARM, name) || seen[name] {
				t.Errorf("%s: on amd64 %t, on arm64 %t, repeated %t", name, onAMD, onARM, seen[name])
			}
			seen[name] = true
		}
	}
}

func TestFilterRefusesOtherCallingConventions(t *testing.T) {
	filter, err := seccompFilter()
	raw := make([]bpf.RawInstruction, len(filter)/8)
	if err == nil {
		_, err = binary.Decode(filter, binary.NativeEndian, raw)
	}
	if err != nil {
		t.Fatal(err)
	}
	program, _ := bpf.Disassemble(raw)
	vm, err := bpf.NewVM(program)
	if err != nil {
		t.Fatal(err)
	}
	native := map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}[runtime.GOARCH]
	for _, c := range []struct{ machine, call, want uint32 }{
		{native, unix.SYS_GETPID, unix.SECCOMP_RET_ALLOW},
		{native, unix.SYS_GETPID | 0x40000000, unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)},
		{unix.AUDIT_ARCH_I386, unix.SYS_GETPID, unix.SECCOMP_RET_KILL_PROCESS},
		{unix.AUDIT_ARCH_ARM, unix.SYS_GETPID, unix.SECCOMP_RET_KILL_PROCESS},
	} {
		// This machine, made for packets, loads in network order.
		data := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, c.call), c.machine)
		if got, err := vm.Run(data); err != nil || uint32(got) != c.want {
			t.Errorf("%+v: got %#x, %v", c, got, err)
		}
	}
}
