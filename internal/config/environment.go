package config

import (
	"os"
	"strings"

	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/yamlfile"
)

// The keys that a variable can override: limits.cost by FENCEPOST_LIMITS_COST.
var (
	pathKeys = []string{
		"home", "cache_dir", "database", "rootfs", "app.private_key_file", "app.webhook_secret_file",
		"app.previous_webhook_secret_file", "app.client_secret_file",
	}
	valueKeys = []string{
		"listen", "workers", "reviewer", "judge", "app.id", "app.api_url", "app.client_id", "public_url",
		"limits.rounds", "limits.cost", "limits.wall_clock",
		"limits.suite_time", "limits.memory", "limits.processes", "limits.disk", "limits.output",
		"server.metrics_listen", "server.drain", "server.lease", "server.daily_cost", "server.installation_daily_cost",
		"server.installation_jobs", "server.writes_an_hour", "server.mirrors", "server.cache", "server.reserve",
	}
)

// applyEnvironment writes the variables into the parsed file, so that both pass the same checks.
func applyEnvironment(root *yamlfile.Node) error {
	if variable, home := lookUp("home"); home != "" {
		// It moves all of this machine's state, also what the file puts elsewhere.
		root.Set(variable, []string{"cache_dir"}, "")
		var database string
		if at := root.Get("database"); at.Decode(&database) != nil || !strings.Contains(database, "://") {
			root.Set(variable, []string{"database"}, "")
		}
	}
	for _, key := range pathKeys {
		variable, path := lookUp(key)
		if path == "" {
			continue
		}
		if !strings.Contains(path, "://") { // an address stays one
			var err error
			if path, err = absolute(".", path); err != nil {
				return fault.New("%s cannot be resolved: %s.", variable, err).Then("Write the path in full.")
			}
		}
		root.Set(variable, strings.Split(key, "."), path)
	}
	for _, key := range valueKeys {
		if variable, value := lookUp(key); value != "" {
			root.Set(variable, strings.Split(key, "."), value)
		}
	}
	if variable, value := lookUp("accounts"); value != "" {
		root.SetList(variable, []string{"accounts"}, strings.Fields(strings.ReplaceAll(value, ",", " ")))
	}
	return nil
}

func lookUp(key string) (variable, value string) {
	variable = "FENCEPOST_" + strings.ToUpper(strings.ReplaceAll(key, ".", "_"))
	return variable, strings.TrimSpace(os.Getenv(variable))
}
