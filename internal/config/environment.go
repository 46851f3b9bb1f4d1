package config

import (
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/yamlfile"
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
	return override(root, nil, reflect.TypeFor[operatorFile]())
}

// override gives each key of a section its variable: FENCEPOST_LIMITS_COST for limits.cost.
func override(root *yamlfile.Node, above []string, section reflect.Type) (err error) {
	for field := range section.Fields() {
		key := slices.Concat(above, []string{field.Tag.Get("yaml")})
		variable, value := lookUp(key...)
		switch kind := field.Type.Kind(); {
		case kind == reflect.Struct:
			if err := override(root, key, field.Type); err != nil {
				return err
			}
		case value == "" || kind == reflect.Map:
		case kind == reflect.Slice:
			root.SetList(variable, key, strings.Fields(strings.ReplaceAll(value, ",", " ")))
		case field.Tag.Get("is") == "path" && !strings.Contains(value, "://"): // an address stays one
			if value, err = absolute(".", value); err != nil {
				return fault.New("%s cannot be resolved: %s.", variable, err).Then("Write the path in full.")
			}
			fallthrough
		default:
			root.Set(variable, key, value)
		}
	}
	return nil
}

func lookUp(key ...string) (variable, value string) {
	variable = "FENCEPOST_" + strings.ToUpper(strings.Join(key, "_"))
	return variable, strings.TrimSpace(os.Getenv(variable))
}
