package hub

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	unsafehtml "github.com/yuin/goldmark/renderer/html"
	"golang.org/x/net/html"
)

const (
	attachmentsPath = "/user-attachments/assets/"
	imageLinkLife   = 5 * time.Minute
)

// Attach uploads an image and returns the address that GitHub would put in the text. The address itself
// serves nothing to a token: the rendered body has a signed link in its place.
func (p *Person) Attach(image []byte) string {
	h := p.repo.hub
	defer h.change()()
	address := h.url + attachmentsPath + uuid.NewString()
	h.attachments[address] = image
	return address
}

// loan is content behind a signed link.
type loan struct {
	content []byte
	expires time.Time
}

// lend returns a link to content, signed in the given query parameter.
func (h *Hub) lend(path, parameter string, content []byte, life time.Duration) string {
	link := path + "?" + parameter + "=" + rand.Text()
	h.loans[link] = loan{content, time.Now().Add(life)}
	return h.url + link
}

// serveLoan refuses a token, which a client must never send to the hosts that these links are on.
func (h *Hub) serveLoan(w http.ResponseWriter, r *http.Request) {
	defer h.read()()
	switch lent := h.loans[r.URL.RequestURI()]; {
	case r.Header.Get("Authorization") != "":
		http.Error(w, "A signed link takes no Authorization header.", http.StatusBadRequest)
	case time.Now().After(lent.expires):
		http.NotFound(w, r)
	default:
		w.Header().Set("Content-Type", http.DetectContentType(lent.content))
		_, _ = w.Write(lent.content) // the client may have left
	}
}

var (
	markdown     = goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(unsafehtml.WithUnsafe()))
	renderedType = regexp.MustCompile(`vnd\.github(?:\.v3)?\.(html|full)`)
)

// rendered adds body_html to an issue or comment, if the call's media type asks for it.
func (c *call) rendered(o object) object {
	asked := renderedType.FindStringSubmatch(c.Header.Get("Accept"))
	if asked == nil {
		return o
	}
	body, _ := o["body"].(string)
	if o["body_html"] = c.hub.render(body); asked[1] == "html" {
		delete(o, "body")
	}
	return o
}

// render drops comments and points images at GitHub's own hosts. Unlike GitHub, it removes no other markup.
func (h *Hub) render(body string) string {
	var page bytes.Buffer
	_ = markdown.Convert([]byte(body), &page) // a buffer takes every write
	var out strings.Builder
	for tokens := html.NewTokenizer(&page); tokens.Next() != html.ErrorToken; {
		token := tokens.Token()
		if token.Type == html.CommentToken {
			continue
		}
		for i, attribute := range token.Attr {
			if token.Data != "img" || attribute.Key != "src" {
				continue
			}
			if image, ok := h.attachments[attribute.Val]; ok {
				id, kind := strings.TrimPrefix(attribute.Val, h.url+attachmentsPath), strings.TrimPrefix(http.DetectContentType(image), "image/")
				path := fmt.Sprintf("/private-user-images/%d/%d-%s.%s", h.app.ID, h.nextID(), id, regexp.MustCompile(`\W.*`).ReplaceAllString(kind, ""))
				token.Attr[i].Val = h.lend(path, "jwt", image, imageLinkLife)
			} else {
				token.Attr[i].Val = fmt.Sprintf("%s/camo/%x", h.url, sha256.Sum256([]byte(attribute.Val)))
				token.Attr = append(token.Attr, html.Attribute{Key: "data-canonical-src", Val: attribute.Val})
			}
			break
		}
		out.WriteString(token.String())
	}
	return out.String()
}
