package config

import (
	"cmp"
	"errors"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"

	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/yamlfile"
)

const (
	defaultListen  = "127.0.0.1:8420"
	defaultWorkers = 2
	maxWorkers     = 256
	defaultAPIURL  = "https://api.github.com"
)

// operatorFile is the operator's configuration as it is written. A variable for a key that is a path starts at the current folder.
type operatorFile struct {
	Holders   map[string]Holder `yaml:"holders"`
	Reviewer  string            `yaml:"reviewer"`
	Judge     string            `yaml:"judge"`
	Limits    limitsSection     `yaml:"limits"`
	App       appSection        `yaml:"app"`
	Accounts  []string          `yaml:"accounts"`
	Listen    string            `yaml:"listen"`
	Workers   int               `yaml:"workers"`
	Home      string            `yaml:"home" is:"path"`
	CacheDir  string            `yaml:"cache_dir" is:"path"`
	Database  string            `yaml:"database" is:"path"`
	RootFS    string            `yaml:"rootfs" is:"path"`
	PublicURL string            `yaml:"public_url"`
	Server    serverSection     `yaml:"server"`
}

// Load reads the operator's configuration and applies the FENCEPOST_*
// variables. An empty path means $FENCEPOST_CONFIG, or else the default file,
// which need not exist. Load creates no file or folder.
func Load(path string) (*Operator, error) {
	path, data, err := readOperatorFile(cmp.Or(path, os.Getenv("FENCEPOST_CONFIG")))
	if err != nil {
		return nil, err
	}
	root, err := yamlfile.Parse(path, data)
	if err != nil {
		return nil, err
	}
	if err := applyEnvironment(root); err != nil {
		return nil, err
	}
	written := operatorFile{
		Listen: defaultListen, Workers: defaultWorkers,
		Server: defaultServer,
		App:    appSection{APIURL: defaultAPIURL},
	}
	if err := root.Decode(&written); err != nil {
		return nil, err
	}
	return written.operator(path, root)
}

// readOperatorFile returns the file's absolute path, or "" when the default file is not there.
func readOperatorFile(named string) (string, []byte, error) {
	path := cmp.Or(named, xdgPath("XDG_CONFIG_HOME", ".config", "config.yaml"))
	path, err := absolute(".", path)
	var data []byte
	if err == nil {
		data, err = yamlfile.ReadFile(path)
	}
	if named == "" && (errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)) {
		return "", nil, nil
	}
	if err != nil {
		return "", nil, fault.New("The configuration file `%s` cannot be read: %s.", cmp.Or(path, named), reason(err)).
			Then("Check the file, or name another with `--config` or `FENCEPOST_CONFIG`.")
	}
	return path, data, nil
}

// reason is an error without the path that it is about.
func reason(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

func (w operatorFile) operator(file string, root *yamlfile.Node) (*Operator, error) {
	dir := filepath.Dir(file)
	o := &Operator{Listen: w.Listen, Workers: w.Workers, Limits: w.Limits.limits(), Holders: map[string]Holder{}}
	o.PublicURL = strings.TrimRight(w.PublicURL, "/")
	err := cmp.Or(w.checkServer(root), refuseZeros(w.Limits, root.Get("limits")))
	if err != nil {
		return nil, err
	}
	if o.Accounts, err = accounts(w.Accounts, root.Get("accounts")); err != nil {
		return nil, err
	}
	if err := w.placeState(o, dir, root); err != nil {
		return nil, err
	}
	if o.Server, err = w.Server.server(o, root.Get("server")); err != nil {
		return nil, err
	}
	if o.RootFS, err = rootFS(w.RootFS, dir, root.Get("rootfs")); err != nil {
		return nil, err
	}
	if o.App, err = w.App.app(dir, root.Get("app")); err != nil {
		return nil, err
	}
	for _, at := range root.Get("holders").Children() {
		holder := w.Holders[at.Key()]
		if err := holder.settle(dir, at); err != nil {
			return nil, err
		}
		if len(holder.Mounts) > 0 {
			holder.Private = w.private(o, file)
		}
		o.Holders[at.Key()] = holder
	}
	if o.Judge = strings.TrimSpace(w.Judge); o.Judge != "" && o.Holders[o.Judge].Harness != "builtin" {
		return nil, root.Get("judge").Fault("does not name a holder with the `builtin` harness.").
			Then("Define one under `holders` and write its name, or remove the line.")
	}
	o.Reviewer, err = reviewer(strings.TrimSpace(w.Reviewer), o.Holders, root.Get("reviewer"))
	return o, err
}

func reviewer(name string, holders map[string]Holder, at *yamlfile.Node) (string, error) {
	holder, defined := holders[cmp.Or(name, "default")]
	switch {
	case strings.EqualFold(name, "none"):
		return "", nil
	case defined && (name != "" || holder.reviewsUnasked()):
		return cmp.Or(name, "default"), nil
	case name == "":
		return OwnHolder, nil
	}
	return "", at.Fault("does not name a holder.").Then("Write a name from `holders`, or `none` to turn review off.")
}

func (w operatorFile) checkServer(root *yamlfile.Node) error {
	if err := checkAddress(w.Listen, root.Get("listen")); err != nil {
		return err
	}
	if w.Workers < 1 || w.Workers > maxWorkers {
		return root.Get("workers").Fault("must be from 1 to %d.", maxWorkers).Then("Set it to the number of jobs to run at once.")
	}
	if w.PublicURL != "" {
		return checkURL(w.PublicURL, root.Get("public_url"))
	}
	return nil
}

func checkAddress(address string, at *yamlfile.Node) error {
	_, port, splitErr := net.SplitHostPort(address)
	if _, err := strconv.ParseUint(port, 10, 16); splitErr != nil || err != nil {
		return at.Fault("is not a host and a port.").Then("Write it as in `%s`, or `:8420` for every interface.", defaultListen)
	}
	return nil
}

var accountName = regexp.MustCompile(`^[A-Za-z0-9][\w-]*$`)

func accounts(written []string, at *yamlfile.Node) ([]string, error) {
	var names []string
	for i, name := range written {
		name = strings.TrimPrefix(strings.TrimSpace(name), "@")
		if !accountName.MatchString(name) {
			return nil, at.Children()[i].Fault("is not the name of a GitHub user or organization.").
				Then("Write the name alone, with no repository, address or wildcard.")
		}
		names = append(names, name)
	}
	return names, nil
}
