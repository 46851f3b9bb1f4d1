package sandbox

import (
	"runtime"

	"golang.org/x/sys/unix"
)

// onOwnThread runs f on a thread that nothing else uses during or after it.
// bubblewrap dies with the thread that started it, not with the process, and f
// may change the thread's mounts, umask and priority.
func onOwnThread(f func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread()
		if unix.Gettid() != unix.Getpid() {
			f()
			return // Still locked, so the thread ends too.
		}
		// The main thread cannot end. Holding it sends f to another.
		defer runtime.UnlockOSThread()
		onOwnThread(f)
	}()
	<-done
}

// hurry gives a thread the highest priority. Only root may, and only root needs
// to: the kernel does not cap its processes, so a fork bomb races the watchdog.
func hurry(tid int) { _ = unix.Setpriority(unix.PRIO_PROCESS, tid, -20) }

// useUsualUmask keeps the host's umask from deciding the modes of a step's files, and so a verdict. It must be
// called within onOwnThread. Where a thread cannot have its own, bubblewrap cannot start either, and says why.
func useUsualUmask() {
	if unix.Unshare(unix.CLONE_FS) == nil {
		unix.Umask(0o022)
	}
}
