package gh

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// uploadPath matches where GitHub puts uploads, and its signed links to them. It
// matches no repository's file, which its owner could name after an upload.
var uploadPath = regexp.MustCompile(`^/(?:user-attachments/assets/|[\w.-]+/[\w.-]+/assets/\d+/|(?:storage/)?user/\d+/files/|(?:[\w-]+/)?\d+/\d+-)` +
	`([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})(?:\.\w+)?$`)

// AttachmentID names the upload that an image's address points to, or returns "". An upload never changes.
func (a *App) AttachmentID(address string) string {
	link, err := url.Parse(address)
	if err != nil || !a.keepsUploads(link) {
		return ""
	}
	if match := uploadPath.FindStringSubmatch(link.Path); match != nil {
		return match[1]
	}
	return ""
}

// AttachmentLinks returns a short-lived link to each image that was uploaded to an issue, by AttachmentID.
func (r *Repo) AttachmentLinks(ctx context.Context, number int) (map[string]string, error) {
	request, err := r.client().NewRequest(http.MethodGet, fmt.Sprintf("repos/%s/%s/issues/%d", r.Owner, r.Name, number), nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "application/vnd.github.html+json")
	request.Header.Set("Cache-Control", "no-cache") // a stored reply's links have lapsed
	var issue struct {
		Page string `json:"body_html"`
	}
	if _, err := r.client().Do(ctx, request, &issue); err != nil {
		return nil, err
	}
	page, err := html.Parse(strings.NewReader(issue.Page))
	if err != nil {
		return nil, err
	}
	links := map[string]string{}
	for node := range page.Descendants() {
		for _, a := range node.Attr {
			if id := r.app.AttachmentID(a.Val); id != "" && node.Data == "img" && a.Key == "src" {
				links[id] = a.Val
			}
		}
	}
	return links, nil
}

var regionalUploads = regexp.MustCompile(`^objects-origin\.[\w-]+\.ghe\.com$`)

// keepsUploads reports whether a link is GitHub's own. An issue's author picks the others, so they are never fetched.
func (a *App) keepsUploads(link *url.URL) bool {
	server := strings.TrimPrefix(a.base.Host, "api.")
	uploads := []string{server, "media." + server}
	if server == "github.com" {
		uploads = append(uploads, "private-user-images.githubusercontent.com", "user-images.githubusercontent.com")
	}
	// With data residency, the signed link is on a host of the region's, which is not named after the customer.
	regional := strings.HasSuffix(server, ".ghe.com") && regionalUploads.MatchString(link.Host)
	return link.Scheme == a.base.Scheme && (regional || slices.Contains(uploads, link.Host))
}

// ErrTooLarge means that a download is past its limit.
var ErrTooLarge = errors.New("the file is too large")

// Download fetches a link that GitHub gave, with no token.
func (r *Repo) Download(ctx context.Context, link string, maxBytes int64) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, link, nil)
	if err != nil {
		return nil, err
	}
	reply, err := (&http.Client{Transport: r.app.transport, Timeout: requestTimeout}).Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return nil, failed.Err // the link is a secret while it lasts
	}
	if err != nil {
		return nil, err
	}
	defer func() { _ = reply.Body.Close() }()
	if final(reply.StatusCode) && reply.StatusCode != http.StatusTooManyRequests {
		return nil, &RefusalError{Words: "The download got " + reply.Status + "."}
	} else if reply.StatusCode != http.StatusOK {
		return nil, errors.New("the download got " + reply.Status)
	}
	data, err := io.ReadAll(io.LimitReader(reply.Body, maxBytes+1))
	if int64(len(data)) > maxBytes {
		return nil, ErrTooLarge
	}
	return data, err
}
