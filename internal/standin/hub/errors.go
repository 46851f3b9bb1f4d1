package hub

import (
	"errors"
	"fmt"
	"net/http"
)

// refusal is an error in the shape that GitHub sends.
type refusal struct {
	status  int
	message string
	detail  any    // the one entry of "errors", if any
	page    string // below the documentation's address
}

var (
	errNotFound       = refuse(http.StatusNotFound, "Not Found")
	errBadCredentials = refuse(http.StatusUnauthorized, "Bad credentials")
	errAnonymous      = refuse(http.StatusUnauthorized, "Requires authentication")
	errIntegration    = refuse(http.StatusForbidden, "Resource not accessible by integration")
	errNotAnApp       = refuse(http.StatusForbidden, "You must authenticate via a GitHub App.")
	errPerson         = refuse(http.StatusForbidden, "Resource not accessible by personal access token")
)

func (r *refusal) Error() string {
	if r.detail != nil {
		return fmt.Sprintf("%d %s: %v", r.status, r.message, r.detail)
	}
	return fmt.Sprintf("%d %s", r.status, r.message)
}

func refuse(status int, format string, args ...any) *refusal {
	return &refusal{status: status, message: fmt.Sprintf(format, args...)}
}

func unprocessable(format string, args ...any) error {
	return refuse(http.StatusUnprocessableEntity, format, args...)
}

func validationFailed(detail object) error {
	return &refusal{status: http.StatusUnprocessableEntity, message: "Validation Failed", detail: detail}
}

// badField is a refusal whose code is "invalid", "missing_field" or "already_exists".
func badField(resource, field, code string) error {
	return validationFailed(object{"resource": resource, "field": field, "code": code})
}

// brokenRule is a refusal whose cause is told only inside "errors".
func brokenRule(resource, format string, args ...any) error {
	return validationFailed(object{"resource": resource, "code": "custom", "message": fmt.Sprintf(format, args...)})
}

func asRefusal(err error) *refusal {
	if r, ok := errors.AsType[*refusal](err); ok {
		return r
	}
	return refuse(http.StatusInternalServerError, "%v", err)
}

func writeError(w http.ResponseWriter, err error) {
	r := asRefusal(err)
	body := object{"message": r.message, "documentation_url": "https://docs.github.com/rest" + r.page}
	if r.detail != nil {
		body["errors"] = []any{r.detail}
	}
	writeJSON(w, r.status, encode(body))
}
