package hub

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// call is one REST request, handled with the state locked.
type call struct {
	*http.Request
	hub    *Hub
	caller *caller
	repo   *Repo // on routes under /repos
	header http.Header
	status int
}

// endpoint answers a call with a value to send as JSON.
type endpoint func(*call) (any, error)

var otherMediaType = regexp.MustCompile(`vnd\.github(\.v3)?\.(raw|sha|diff|patch)`)

func (h *Hub) handler(answer endpoint) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		defer h.change()()
		c := &call{Request: r, hub: h, header: w.Header(), status: http.StatusOK}
		if r.Method == http.MethodPost {
			c.status = http.StatusCreated
		}
		value, err := c.run(answer)
		switch {
		case err != nil:
			writeError(w, err)
		case c.status == http.StatusNoContent || c.status == http.StatusFound:
			w.WriteHeader(c.status)
		case r.Method == http.MethodGet && c.status == http.StatusOK:
			writeCacheable(w, r, encode(value))
		default:
			writeJSON(w, c.status, encode(value))
		}
	}
}

func (c *call) run(answer endpoint) (value any, err error) {
	if c.caller, err = c.hub.authenticate(c.Request); err != nil {
		return nil, err
	}
	if otherMediaType.MatchString(c.Header.Get("Accept")) {
		return nil, refuse(http.StatusUnsupportedMediaType, "The GitHub stand-in serves only JSON.")
	}
	if c.caller.isJWT != wantsJWT(c.Pattern) {
		if c.caller.isJWT {
			return nil, errBadCredentials
		}
		return nil, errJWT
	}
	if owner := c.PathValue("owner"); owner != "" {
		c.repo = c.hub.repo(owner, c.PathValue("repo"))
		if renamed := c.hub.renamedFrom(owner, c.PathValue("repo")); c.repo == nil && renamed != nil && c.caller.sees(renamed) {
			return c.redirectTo(renamed), nil
		}
		if c.repo == nil || !c.caller.sees(c.repo) {
			return nil, errNotFound
		}
	}
	return answer(c)
}

// writeCacheable lets a client keep the reply for a minute, as GitHub does
// even for refs and permissions.
func writeCacheable(w http.ResponseWriter, r *http.Request, body []byte) {
	tag := fmt.Sprintf(`"%x"`, sha256.Sum256(body))
	w.Header().Set("ETag", "W/"+tag)
	w.Header().Set("Cache-Control", "private, max-age=60, s-maxage=60")
	w.Header().Set("Vary", "Accept, Authorization, Cookie, X-GitHub-OTP")
	if strings.Contains(r.Header.Get("If-None-Match"), tag) {
		w.WriteHeader(http.StatusNotModified)
		return
	}
	writeJSON(w, http.StatusOK, body)
}

// decode reads the JSON body, if there is one.
func (c *call) decode(into any) error {
	err := json.NewDecoder(c.Body).Decode(into)
	if err == nil || errors.Is(err, io.EOF) {
		return nil
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return unprocessable("Invalid request.\n\nFor 'properties/%s', a %s is not allowed.", mismatch.Field, mismatch.Value)
	}
	return refuse(http.StatusBadRequest, "Problems parsing JSON")
}

// id is a numeric path parameter; 0, which nothing has, if it is no number.
func (c *call) id(name string) int64 {
	id, _ := strconv.ParseInt(c.PathValue(name), 10, 64)
	return id
}

func (c *call) query(name, fallback string) string {
	return cmp.Or(c.URL.Query().Get(name), fallback)
}

func (c *call) positive(name string, fallback int) int {
	if n, err := strconv.Atoi(c.query(name, "")); err == nil && n > 0 {
		return n
	}
	return fallback
}

// page returns the part of items that the call asks for and sets the Link header.
func page[T any](c *call, items []T) []T {
	size, number := min(c.positive("per_page", 30), 100), c.positive("page", 1)
	last := max(1, (len(items)+size-1)/size)
	var links []string
	link := func(relation string, to int) {
		query := c.URL.Query()
		query.Set("page", strconv.Itoa(to))
		links = append(links, fmt.Sprintf("<%s%s?%s>; rel=%q", c.hub.APIURL(), c.URL.EscapedPath(), query.Encode(), relation))
	}
	if number > 1 {
		link("prev", number-1)
		link("first", 1)
	}
	if number < last {
		link("next", number+1)
		link("last", last)
	}
	if links != nil {
		c.header.Set("Link", strings.Join(links, ", "))
	}
	if number > last {
		return nil
	}
	return items[(number-1)*size : min(number*size, len(items))]
}

// pageAfter is page for lists that have a cursor, in the named parameter, and no page numbers.
func pageAfter[T any](c *call, parameter string, items []T, id func(T) int64) []T {
	cursor := func(item T) string { return fmt.Sprint("v1_", id(item)) }
	if after := c.query(parameter, ""); after != "" {
		at := slices.IndexFunc(items, func(item T) bool { return cursor(item) == after })
		if at < 0 {
			return nil
		}
		items = items[at+1:]
	}
	if size := min(c.positive("per_page", 30), 100); len(items) > size {
		items = items[:size]
		query := c.URL.Query()
		query.Set(parameter, cursor(items[size-1]))
		c.header.Set("Link", fmt.Sprintf(`<%s%s?%s>; rel="next"`, c.hub.APIURL(), c.URL.EscapedPath(), query.Encode()))
	}
	return items
}
