// Package schema holds the JSON Schemas that Fencepost publishes for editors,
// so that the program validates against the very same files.
package schema

import _ "embed"

// Writ is the schema of a writ file.
//
//go:embed writ.schema.json
var Writ string
