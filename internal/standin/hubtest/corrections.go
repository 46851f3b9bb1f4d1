package hubtest

import (
	"net/http"
	"slices"

	"github.com/getkin/kin-openapi/openapi3"
)

// This file holds every place where the check departs from GitHub's descriptions.

// commonReplies names, for each status that any route can answer with, an
// operation that describes it.
var commonReplies = map[int]string{
	http.StatusMovedPermanently:    "GET /repos/{owner}/{repo}",
	http.StatusTemporaryRedirect:   "PATCH /repos/{owner}/{repo}",
	http.StatusNotModified:         "GET /user",
	http.StatusUnauthorized:        "GET /user",
	http.StatusForbidden:           "GET /user",
	http.StatusNotFound:            "GET /repos/{owner}/{repo}",
	http.StatusUnprocessableEntity: "POST /repos/{owner}/{repo}/pulls",
}

// describedForm rewrites a request body that GitHub takes and does not describe.
func describedForm(operation string, body []byte) []byte {
	switch {
	// ghinstallation sends null when it has no options.
	case operation == "POST /app/installations/{installation_id}/access_tokens" && string(body) == "null":
		return nil
	// go-github sends a bare list, which the operation's prose allows and its schema lacks.
	case operation == "POST /repos/{owner}/{repo}/issues/{issue_number}/labels" && len(body) > 0 && body[0] == '[':
		return slices.Concat([]byte(`{"labels":`), body, []byte(`}`))
	}
	return body
}

// correct mends the description of one operation, which doc holds at "/".
func correct(name string, doc *openapi3.T) {
	schemas := doc.Components.Schemas
	// An installation belongs to a user or to an enterprise. The description demands both at once.
	if installation := schemas["installation"]; installation != nil {
		account := installation.Value.Properties["account"].Value
		account.AnyOf, account.AllOf = account.AllOf, nil
	}
	// A label's description is nullable everywhere but in this one copy of the schema.
	if pull := schemas["pull-request-simple"]; pull != nil {
		pull.Value.Properties["labels"].Value.Items.Value.Properties["description"].Value.Nullable = true
	}
	// The operation's prose says that an empty path lists the root, which OpenAPI cannot express.
	if name == "GET /repos/{owner}/{repo}/contents/{path}" {
		doc.Paths.Value("/").Post.Parameters.GetByInAndName("path", "path").Required = false
	}
}
