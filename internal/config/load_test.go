package config_test

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/sandbox"
	"github.com/fencepost/fencepost/internal/testbed"
	"github.com/fencepost/fencepost/internal/writ"
)

// newHome gives the test an empty home folder, and no variable that Load reads.
func newHome(t *testing.T) string {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "FENCEPOST_") || strings.HasPrefix(name, "XDG_") {
			t.Setenv(name, "")
		}
	}
	home := t.TempDir()
	t.Setenv("HOME", home)
	return home
}

func write(t *testing.T, path, text string) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

func load(t *testing.T, path string) *config.Operator {
	t.Helper()
	o, err := config.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return o
}

func requireEqual[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func requireFault(t *testing.T, err error, wants ...string) {
	t.Helper()
	f, ok := errors.AsType[*fault.Fault](err)
	if !ok || f.Next == "" {
		t.Errorf("got %v, want a fault with %q", err, wants)
		return
	}
	for _, want := range wants {
		if !strings.Contains(f.Error(), want) {
			t.Errorf("%q is not in: %v", want, f)
		}
	}
	if strings.Contains(strings.ToLower(f.Error()), "hush") {
		t.Errorf("a secret is in: %v", f)
	}
}

func TestNoFileGivesDefaults(t *testing.T) {
	home := newHome(t)
	requireEqual(t, load(t, ""), &config.Operator{
		Home: home + "/.local/share/fencepost", CacheDir: home + "/.cache/fencepost", Database: home + "/.local/share/fencepost/fencepost.db",
		Listen: "127.0.0.1:8420", Workers: 2, Holders: map[string]config.Holder{}, Reviewer: config.OwnHolder,
		Server: config.Server{
			Drain: 20 * time.Second, Lease: 10 * time.Second, DailyCost: 100, InstallationJobs: 8, WritesAnHour: 500, Mirrors: 20 << 30, Cache: 20 << 30, Reserve: 256 << 20,
		},
		App: config.App{APIURL: "https://api.github.com", WebURL: "https://github.com"},
	})
}

func TestEverySetting(t *testing.T) {
	home := newHome(t)
	dir := home + "/etc"
	write(t, dir+"/secret", "\ufeffhush\r\n")
	path := write(t, dir+"/fencepost.yaml", `
holders:
  default: &model { harness: builtin, provider: Anthropic, model: m1 }
  local:   { <<: *model, provider: openai, base_url: "http://127.0.0.1:8080/v1", price: { input: $0.50, output: 0, cache_read: 0.1 }, context_tokens: 65536 }
  mine:    { harness: command, command: [./agent/run, --depth, 3], mounts: [agent, ~/tools] }
  shell:   { harness: command, command: [sh, ./kept] }
reviewer: none
limits: { rounds: 5, cost: $2.50, wall_clock: 20m, suite_time: 1h30m, memory: 8GiB, processes: 100, disk: 1GB, output: 1MiB }
app: { id: 12, private_key_file: key.pem, webhook_secret_file: secret, client_id: Iv1, client_secret_file: secret, api_url: "https://github.example/api/v3/" }
accounts: [acme, "@Maintainer"]
listen: ":80"
public_url: https://fencepost.example/
workers: 4
server: { metrics_listen: ":81", drain: 1m, lease: 30s, daily_cost: $50, installation_daily_cost: 5, installation_jobs: 3, writes_an_hour: 90, mirrors: 1GB, cache: 2GB, reserve: 3GB }
home: ~/state
database: ../jobs.db
`)
	requireEqual(t, load(t, path), &config.Operator{
		Home: home + "/state", CacheDir: home + "/state/cache", Database: home + "/jobs.db",
		Listen: ":80", PublicURL: "https://fencepost.example", Workers: 4, Accounts: []string{"acme", "Maintainer"},
		Server: config.Server{
			MetricsListen: ":81", Drain: time.Minute, Lease: 30 * time.Second, DailyCost: 50, InstallationDailyCost: 5,
			InstallationJobs: 3, WritesAnHour: 90, Mirrors: 1e9, Cache: 2e9, Reserve: 3e9,
		},
		Limits: config.Limits{
			Bounds:  writ.Bounds{Rounds: 5, Cost: 2.5, WallClock: 20 * time.Minute},
			Sandbox: sandbox.Limits{Time: 90 * time.Minute, Memory: 8 << 30, Processes: 100, Disk: 1e9, Output: 1 << 20},
		},
		App: config.App{
			ID: 12, PrivateKeyFile: dir + "/key.pem", WebhookSecret: "hush", ClientID: "Iv1", ClientSecret: "hush",
			APIURL: "https://github.example/api/v3", WebURL: "https://github.example",
		},
		Holders: map[string]config.Holder{
			"default": {Harness: "builtin", Provider: "anthropic", Model: "m1", APIKeyEnv: "ANTHROPIC_API_KEY"},
			"local": {
				Harness: "builtin", Provider: "openai", Model: "m1", BaseURL: "http://127.0.0.1:8080/v1",
				Price: &config.Price{Input: 0.5, CacheRead: new(0.1)}, ContextTokens: 65536,
			},
			"mine": {
				Harness: "command", Command: []string{dir + "/agent/run", "--depth", "3"}, Mounts: []string{dir + "/agent", home + "/tools"},
				Private: []string{path, home + "/state", home + "/state/cache", dir + "/key.pem", home + "/jobs.db", home + "/jobs.db-wal", dir + "/secret", dir + "/secret"},
			},
			"shell": {Harness: "command", Command: []string{"sh", "./kept"}},
		},
	})
}

func TestWhoReviews(t *testing.T) {
	path := newHome(t) + "/config.yaml"
	const program, model = "{harness: command, command: [run]}", "{harness: builtin, provider: openai, model: m}"
	holders := func(writer, other, kind string) string {
		return "holders: {writer: " + writer + ", " + other + ": " + kind + "}\n"
	}
	for text, want := range map[string]string{
		holders(model, "other", model): "writer", holders(program, "default", model): "default", holders(model, "default", program): "writer",
		holders(program, "default", program): "", holders(program, "default", program) + "reviewer: writer": "writer",
		holders(model, "default", model) + "reviewer: None": "",
	} {
		requireEqual(t, load(t, write(t, path, text)).ReviewerFor("writer"), want)
	}
}

func TestWhichFileIsRead(t *testing.T) {
	home := newHome(t)
	write(t, home+"/.config/fencepost/config.yaml", "workers: 3")
	requireEqual(t, load(t, "").Workers, 3)

	t.Setenv("XDG_CONFIG_HOME", home+"/xdg")
	write(t, home+"/xdg/fencepost/config.yaml", "workers: 4")
	requireEqual(t, load(t, "").Workers, 4)

	t.Setenv("FENCEPOST_CONFIG", write(t, home+"/variable.yaml", "workers: 5"))
	requireEqual(t, load(t, "").Workers, 5)

	write(t, home+"/flag.yaml", "workers: 6")
	requireEqual(t, load(t, "~/flag.yaml").Workers, 6)

	_, err := config.Load(home)
	requireFault(t, err, home, "is a directory")
	t.Setenv("FENCEPOST_CONFIG", home+"/gone.yaml")
	_, err = config.Load("")
	requireFault(t, err, home+"/gone.yaml", "no such file")
}

func TestWhereStateGoes(t *testing.T) {
	home := newHome(t)
	places := func(path string) []string {
		o := load(t, path)
		return []string{o.Home, o.CacheDir, o.Database}
	}
	t.Setenv("XDG_DATA_HOME", "/data")
	t.Setenv("XDG_CACHE_HOME", "relative")
	requireEqual(t, places(""), []string{"/data/fencepost", home + "/.cache/fencepost", "/data/fencepost/fencepost.db"})

	path := write(t, home+"/etc/config.yaml", "home: /a\ncache_dir: /b\ndatabase: /c.db")
	requireEqual(t, places(path), []string{"/a", "/b", "/c.db"})

	t.Chdir(home)
	t.Setenv("FENCEPOST_HOME", "moved")
	requireEqual(t, places(path), []string{home + "/moved", home + "/moved/cache", home + "/moved/fencepost.db"})

	const shared = "postgres://u:a%40%2Fb@db.example/jobs?sslmode=require"
	requireEqual(t, places(write(t, path, "database: "+shared)), []string{home + "/moved", home + "/moved/cache", shared})

	t.Setenv("FENCEPOST_DATABASE", "/d.db")
	t.Setenv("HOME", "")
	requireEqual(t, places(""), []string{home + "/moved", home + "/moved/cache", "/d.db"})

	t.Setenv("FENCEPOST_HOME", "")
	t.Setenv("XDG_DATA_HOME", "")
	_, err := config.Load("")
	requireFault(t, err, "Set `FENCEPOST_HOME`")
}

func TestVariablesOverrideTheFile(t *testing.T) {
	path := write(t, newHome(t)+"/config.yaml", "limits: {rounds: 5, cost: 1}\naccounts: [old]\napp: {webhook_secret_file: gone}")
	t.Setenv("FENCEPOST_LIMITS_COST", "$0.25")
	t.Setenv("FENCEPOST_ACCOUNTS", "acme, maintainer")
	t.Setenv("FENCEPOST_APP_ID", "7")
	t.Setenv("FENCEPOST_WEBHOOK_SECRET", "hush")
	o := load(t, path)
	requireEqual(t, o.Limits.Bounds, writ.Bounds{Rounds: 5, Cost: 0.25})
	requireEqual(t, o.Accounts, []string{"acme", "maintainer"})
	requireEqual(t, []any{o.App.ID, o.App.WebhookSecret}, []any{int64(7), "hush"})

	for variable, value := range map[string]string{
		"FENCEPOST_LIMITS_WALL_CLOCK": "20", "FENCEPOST_WORKERS": "0", "FENCEPOST_ACCOUNTS": "acme/sizes",
		"FENCEPOST_DATABASE": "mysql://u:hush@db.example/jobs", "FENCEPOST_APP_PRIVATE_KEY_FILE": "-----BEGIN PRIVATE KEY-----\nhush",
	} {
		t.Run(variable, func(t *testing.T) {
			t.Setenv(variable, value)
			_, err := config.Load(path)
			requireFault(t, err, variable+": ")
		})
	}
}

func TestMistakesAreNamedAndSecretsAreNot(t *testing.T) {
	home := newHome(t)
	write(t, home+"/empty", "\n")
	write(t, home+"/lines", "hush\nhush\n")
	testbed.Write(t, home, testbed.Files{"link-to-root": testbed.Link("/")})
	const model = "holders:\n  a:\n    harness: builtin\n    provider: openai\n    model: m\n    "
	const command = "holders:\n  a:\n    harness: command\n    command: [run]\n    "
	for _, c := range []struct{ text, place, cause string }{
		{"holder: {}", "1:1", "Did you mean `holders`?"},
		{"holders:\n  a:", "2:5", "`holders.a.harness` is missing"},
		{"holders:\n  my model: {}", "2:3", "cannot be a holder's name"},
		{"holders:\n  a: {harness: built-in}", "2:16", "Did you mean `builtin`?"},
		{"holders:\n  a: {harness: claude-code}", "2:16", "Use one of `builtin`, `command`."},
		{"holders:\n  a: {harness: builtin, provider: open-ai}", "2:35", "Did you mean `openai`?"},
		{"holders:\n  a: {harness: builtin, provider: openai}", "2:6", "`holders.a.model` is missing"},
		{"holders:\n  a: {harness: command}", "2:6", "`holders.a.command` is missing"},
		{"holders:\n  a: {harness: command, command: run --fast}", "2:34", "must be a list"},
		{"holders:\n  a: {api_key_env:sk-hush}", "2:7", "no space after its colon"},
		{model + "mounts: [/opt]", "6:5", "does not apply to the `builtin` harness"},
		{model + "api_key: sk-hush", "6:5", "Did you mean `api_key_env`?"},
		{model + "workspace_id: sk-hush", "6:19", "starts with `wrkspc_`"},
		{model + "api_key_env: sk-hush", "6:18", "not the key itself"},
		{model + "api_key_env: gsk_hush1", "6:18", "not the key itself"},
		{model + "api_key_env: HUSH0123456789ABCDEF0123456789AB", "6:18", "not the key itself"},
		{model + "api_key_env: $OPENAI_API_KEY", "6:18", "with no `$`"},
		{model + "base_url: localhost:8080", "6:15", "not a web address"},
		{model + "base_url: https://u:hush@model.example", "6:15", "a password"},
		{model + "price: {input: 1}", "6:12", "`holders.a.price.output` is missing"},
		{model + "price:", "6:11", "`holders.a.price.input` is missing"},
		{command + "program: p", "5:5", "does not apply to the `command` harness"},
		{command + "mounts: [/opt, ~/]", "5:20", "home folder"},
		{command + "mounts: [~/..]", "5:14", "home folder"},
		{command + "mounts: [link-to-root]", "5:14", "home folder"},
		{command + "mounts: [$HOME/agent]", "5:14", "not expanded"},
		{"reviewer: default", "1:11", "does not name a holder"},
		{"public_url: fencepost.example", "1:13", "not a web address"},
		{"listen: 8420", "1:9", "not a host and a port"},
		{"listen: http://localhost:80", "1:9", "not a host and a port"},
		{"workers: 0", "1:10", "from 1 to 256"},
		{"accounts: [acme, '*']", "1:18", "not the name of a GitHub user"},
		{"home: ~stranger/state", "1:7", "your own home folder"},
		{"database: mysql://u:hush@db.example/jobs", "1:11", "not one of PostgreSQL's"},
		{"database: postgres://u:/hush@db.example/jobs", "1:11", "where its password ends"},
		{"database: postgres://u:a@hush@db.example/jobs", "1:11", "where its password ends"},
		{"database: postgres:/u:hush@db.example/jobs", "1:11", "is not a URL"},
		{"database: host=db.example password=hush", "1:11", "is not a URL"},
		{"limits: {cost: $0.00}", "1:16", "more than zero"},
		{"server: {lease: 1s}", "1:17", "at least 2s"},
		{"server: {daily_cost: 0}", "1:22", "more than zero"},
		{"server: {metrics_listen: \"127.0.0.1:8420\"}", "1:26", "the same as `listen`"},
		{"app: {webhook_secret: hush}", "1:7", "Did you mean `webhook_secret_file`?"},
		{"app: {webhook_secret_file: hush}", "1:28", "cannot be read"},
		{"app: {webhook_secret_file: empty}", "1:28", "empty file"},
		{"app: {webhook_secret_file: lines}", "1:28", "not one short line"},
	} {
		_, err := config.Load(write(t, home+"/config.yaml", c.text))
		requireFault(t, err, home+"/config.yaml:"+c.place+": ", c.cause)
	}
}

func TestTheWebhookSecretIsNeverPrinted(t *testing.T) {
	newHome(t)
	t.Setenv("FENCEPOST_WEBHOOK_SECRET", "hush")
	o := load(t, "")
	var out bytes.Buffer
	fmt.Fprintf(&out, "%v %+v %#v %s", o, *o, o, o.App)
	slog.New(slog.NewJSONHandler(&out, nil)).Info("loaded", "config", o)
	slog.New(slog.NewTextHandler(&out, nil)).Info("loaded", "config", o)
	if strings.Contains(out.String(), "hush") {
		t.Error(out.String())
	}
}

func TestAMissingHoldersFaultShowsOneThatLoads(t *testing.T) {
	home := newHome(t)
	path := write(t, home+"/config.yaml", "holders: {mine: {harness: command, command: [run]}}")
	_, err := load(t, path).Holder("default")
	requireFault(t, err, "no holder named `default`", "it has `mine`")
	if strings.Contains(err.Error(), home) {
		t.Errorf("a path of the host is in: %v", err)
	}

	spans := strings.Split(fault.Public(err).Next, "`")
	holder, err := load(t, write(t, path, spans[len(spans)-2])).Holder("default")
	if err != nil || holder.Harness != "builtin" {
		t.Errorf("got %+v, %v", holder, err)
	}
}
