// Package sandbox runs untrusted programs in bubblewrap.
//
// A step is one program and all that it starts. It has no network, and of the
// host it sees only the system's programs and the mounts of its Spec. It holds
// the same powers whether Fencepost runs as root or as an ordinary user.
//
// Limits are kept by a watchdog on the host, not by cgroups, which most hosts do
// not hand to ordinary users, nor by address-space limits, which break the race
// detector, the JVM and node.
//
// Any binary that links this package can be started again as one of two short
// helpers, the stage and the launcher. They take over during initialization, so
// neither main nor a test needs a hook for them.
package sandbox
