package sandbox

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const (
	userName = "sandbox"
	userID   = "1000"
	hostName = "sandbox"
)

// What a step sees of the host's system, as glob patterns. /etc is allowed piece
// by piece, since credentials lie beside what programs need: Maven's settings.xml
// and the private keys under /etc/ssl, for example.
var (
	programFolders = []string{"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32"}
	settingFolders = []string{
		"/etc/alternatives", "/etc/fonts", "/etc/java", "/etc/java-*", "/etc/maven/logging", "/etc/crypto-policies",
		"/etc/ssl/certs", "/etc/ca-certificates/extracted", "/etc/pki/ca-trust", "/etc/pki/java", "/etc/pki/tls/certs",
	}
	// These are copied, which costs far less than a mount.
	settingFiles = []string{
		"/etc/ld.so.cache", "/etc/ld-musl-*.path", "/etc/os-release", "/etc/services", "/etc/protocols", "/etc/mime.types",
		"/etc/ssl/cert.pem", "/etc/ssl/openssl.cnf", "/etc/pki/tls/openssl.cnf", "/etc/maven/m2.conf",
	}
	// These lie within the above but hold the operator's own things.
	privatePaths = []string{
		"/usr/etc", "/usr/local/etc", "/usr/src", "/usr/local/src", "/usr/local/var", "/usr/home", "/usr/local/ssl/private",
		"/etc/java-*/management/jmxremote.password",
	}
)

var syntheticFiles = map[string]string{
	"/etc/passwd": "root:x:0:0::/root:/bin/false\nnobody:x:65534:65534::/:/bin/false\n" +
		userName + ":x:" + userID + ":" + userID + "::" + Home + ":/bin/sh\n",
	"/etc/group":         "root:x:0:\nnogroup:x:65534:\n" + userName + ":x:" + userID + ":\n",
	"/etc/hosts":         "127.0.0.1 localhost\n::1 localhost\n127.0.1.1 " + hostName + "\n",
	"/etc/nsswitch.conf": "passwd: files\ngroup: files\nhosts: files\nservices: files\nprotocols: files\n",
}

// system is the part of the file system that is the same for every step.
type system struct {
	root              string            // the root filesystem; empty for the host's own
	programs, options []string          // for bubblewrap
	written           map[string]string // the texts, by path
	copied            map[string]string // the sources, by path
	sealed            []string          // made read-only once the step's own mounts are in place

	stageOptions, stageLoader []string
}

// show returns the options that show a path of the system as it is.
func (s system) show(path string) []string {
	if target, err := os.Readlink(s.root + path); err == nil && path != "/usr" {
		return []string{"--symlink", target, path}
	}
	return []string{"--ro-bind", s.root + path, path}
}

func surveySystem(root string) system {
	s := system{root: root, copied: map[string]string{}}
	for _, path := range s.matches(programFolders) {
		s.programs = append(s.programs, s.show(path)...)
	}
	for _, path := range s.matches(settingFiles) {
		if source, err := s.source(path); err == nil {
			s.copied[path] = source
		}
	}
	s.written = maps.Clone(syntheticFiles)
	for _, folder := range s.matches([]string{"/etc/php/*/cli/conf.d"}) {
		s.written[folder+"/extensions.ini"] = s.phpExtensions(folder)
	}
	for _, path := range s.matches(settingFolders) {
		if source, err := s.source(path); err == nil {
			s.options = append(s.options, "--ro-bind-try", source, path)
		}
	}
	// One time zone on every host, so that a verdict does not depend on where it was reached.
	s.options = append(s.options, "--symlink", "/usr/share/zoneinfo/Etc/UTC", "/etc/localtime", "--dev", "/dev", "--proc", "/proc")

	for _, path := range slices.Concat(s.matches(privatePaths), matches([]string{"/proc/keys"}), ownerOnlyKernelFiles()) {
		source := root + path
		if within(path, "/proc") {
			source = path
		}
		switch info, err := os.Lstat(source); {
		case err == nil && info.IsDir():
			s.options = append(s.options, "--tmpfs", path)
			s.sealed = append(s.sealed, path)
		case err == nil && info.Mode().IsRegular():
			s.options = append(s.options, "--ro-bind", os.DevNull, path)
		}
	}
	// Root's steps own the kernel's settings under /proc, capabilities or not.
	s.sealed = append(s.sealed, "/proc", "/dev", "/")
	return s
}

var phpExtension = regexp.MustCompile(`(?m)^extension *= *[\w.]+$`)

// phpExtensions returns the lines of PHP's settings that load its extensions. The others may hold passwords and keys.
func (s system) phpExtensions(folder string) string {
	var lines []string
	for _, path := range s.matches([]string{folder + "/*.ini"}) {
		if source, err := s.source(path); err == nil {
			text, _ := os.ReadFile(source)
			lines = append(lines, phpExtension.FindAllString(string(text), -1)...)
		}
	}
	return strings.Join(lines, "\n") + "\n"
}

// ownerOnlyKernelFiles lists what root's steps could read in /proc and others' could not.
func ownerOnlyKernelFiles() []string {
	var paths []string
	for _, path := range matches([]string{"/proc/[a-z]*"}) {
		if info, err := os.Lstat(path); err == nil && info.Mode()&0o004 == 0 && ownedByUs(path) {
			paths = append(paths, path)
		}
	}
	return paths
}

func matches(patterns []string) []string {
	var paths []string
	for _, pattern := range patterns {
		found, _ := filepath.Glob(pattern) // fails only on a malformed pattern
		paths = append(paths, found...)
	}
	return paths
}
