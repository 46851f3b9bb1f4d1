package javascript

import (
	"bytes"
	"cmp"
	"regexp"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/fencepost/fencepost/fence/stack/registry"
)

// manager is the package manager of one workspace.
type manager struct {
	name string
	// release is what to ask the registry for. npm has none: it comes with Node.
	release string
	// install fetches and lays out the packages and runs none of their code; rebuild runs their install scripts.
	install, rebuild string
}

var pnpmLockVersion = regexp.MustCompile(`(?m)^lockfileVersion: '?(\d+)`)

// managerOf goes by `packageManager`, and else by the lock file. files are the workspace's, by path.
func managerOf(root *pkg, files map[string][]byte) manager {
	name, version, _ := strings.Cut(root.manifest.text("packageManager"), "@")
	version, _, _ = strings.Cut(version, "+")
	if _, err := semver.StrictNewVersion(version); err != nil {
		version = ""
	}
	has := func(base string) bool { return files[root.file(base)] != nil }
	switch {
	case isManager(name):
	case has("pnpm-lock.yaml") || has("pnpm-workspace.yaml"):
		name, version = "pnpm", ""
	case has("yarn.lock") && !has("package-lock.json"):
		name, version = "yarn", ""
	}
	// No lock file is held frozen. One that is up to date is followed, and of one that has fallen behind, only the rest is resolved.
	modern := bytes.Contains(files[root.file("yarn.lock")], []byte("\n__metadata:"))
	switch {
	case name == "pnpm":
		if version == "" {
			version = "10"
			if lock := pnpmLockVersion.FindSubmatch(files[root.file("pnpm-lock.yaml")]); lock != nil && lock[1][0] != '9' {
				version = map[string]string{"5": "7", "6": "8"}[string(lock[1])]
			}
		}
		const store = " --config.store-dir=" + downloadFolder + "/pnpm"
		return manager{
			name, "pnpm@" + version,
			"pnpm install --ignore-scripts --reporter=append-only --no-frozen-lockfile" + store,
			"pnpm rebuild --recursive --pending" + store,
		}
	case name == "yarn" && (strings.HasPrefix(version, "1.") || version == "" && !modern):
		const install = "yarn install --non-interactive --ignore-engines --cache-folder " + downloadFolder + "/yarn --registry " + registry.Address
		return manager{name, "yarn@" + cmp.Or(version, "1"), install + " --ignore-scripts", install + " --offline --force"}
	case name == "yarn":
		if strings.HasPrefix(version, "2.") {
			version = "" // it has no --mode, and later ones read its lock file
		}
		return manager{name, "@yarnpkg/cli-dist@" + cmp.Or(version, "4"), "yarn install --mode=skip-build", "yarn rebuild"}
	}
	// Unlike `npm ci`, this also takes a lock file that an older npm left incomplete.
	return manager{name: "npm", install: "npm install --ignore-scripts --force --include=dev", rebuild: "npm rebuild --force"}
}

// managerEnv keeps every manager, in every step, from fetching or changing anything by itself.
var managerEnv = []string{
	"npm_config_update_notifier=false", "npm_config_audit=false", "npm_config_fund=false",
	"npm_config_manage_package_manager_versions=false", "pnpm_config_manage_package_manager_versions=false", "pnpm_config_pm_on_fail=ignore",
	"npm_config_verify_deps_before_run=false", "pnpm_config_verify_deps_before_run=false",
	"YARN_NODE_LINKER=node-modules", "YARN_ENABLE_TELEMETRY=0", "YARN_IGNORE_PATH=1", "HUSKY=0", "TURBO_TELEMETRY_DISABLED=1", "NX_DAEMON=false",
}

// installEnv points every manager at the proxy, and stops the downloads of browsers, which it does not serve.
var installEnv = []string{
	"CI=true", "npm_config_registry=" + registry.Address + "/", "pnpm_config_registry=" + registry.Address + "/", "npm_config_cache=" + downloadFolder + "/npm",
	"npm_config_engine_strict=false", "YARN_NPM_REGISTRY_SERVER=" + registry.Address, "YARN_UNSAFE_HTTP_WHITELIST=127.0.0.1",
	"YARN_GLOBAL_FOLDER=" + downloadFolder + "/berry", "YARN_ENABLE_GLOBAL_CACHE=true", "YARN_ENABLE_IMMUTABLE_INSTALLS=false", "YARN_ENABLE_HARDENED_MODE=false",
	"PUPPETEER_SKIP_DOWNLOAD=1", "PLAYWRIGHT_SKIP_BROWSER_DOWNLOAD=1", "CYPRESS_INSTALL_BINARY=0", "ELECTRON_SKIP_BINARY_DOWNLOAD=1",
}
