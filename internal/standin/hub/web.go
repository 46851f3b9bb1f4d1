package hub

import (
	"html/template"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

var chooser = template.Must(template.New("").Parse(`<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width"><meta name="color-scheme" content="light dark">
<title>{{.Title}}</title>
<h1>{{.Title}}</h1>
<p>This is a stand-in for GitHub, which asks for no password. Choose an account.</p>
<p>With curl, keep cookies, and send the same request again with the field <code>login</code>: <code>curl -L -b jar -c jar 'ADDRESS?login=NAME'</code></p>
<form method="{{.Method}}" action="{{.Action}}">
{{range $name, $values := .Fields}}{{range $values}}<input type="hidden" name="{{$name}}" value="{{.}}">{{end}}{{end}}
{{range .Logins}}<button name="login" value="{{.}}">{{.}}</button>
{{end}}</form>
`))

// visitor is the person whom a page's "login" field names. Without one it is nil, and the reply is
// a form that sends the same fields again with a login.
func (h *Hub) visitor(w http.ResponseWriter, r *http.Request, title string, fields url.Values) *account {
	if a := h.accounts[strings.ToLower(r.FormValue("login"))]; a != nil && a.kind == kindUser {
		return a
	}
	fields.Del("login")
	logins := filter(slices.Sorted(maps.Keys(h.accounts)), func(login string) bool { return h.accounts[login].kind == kindUser })
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_ = chooser.Execute(w, object{"Title": title, "Method": r.Method, "Action": r.URL.Path, "Fields": fields, "Logins": logins}) // the client may have left
	return nil
}

func redirect(w http.ResponseWriter, r *http.Request, to string, err error) {
	if err != nil {
		http.Error(w, err.Error(), http.StatusUnprocessableEntity)
		return
	}
	http.Redirect(w, r, to, http.StatusFound)
}
