package java

import (
	"bytes"
	"encoding/xml"
	"regexp"
	"strings"

	"golang.org/x/net/html/charset"
)

// element is a part of a POM or of Maven's settings. Every method is safe on nil.
type element struct {
	XMLName  xml.Name
	Text     string     `xml:",chardata"`
	Children []*element `xml:",any"`
}

func parseXML(data []byte) (*element, error) {
	decoder := xml.NewDecoder(bytes.NewReader(data))
	decoder.CharsetReader, decoder.Entity = charset.NewReaderLabel, xml.HTMLEntity
	root := &element{}
	return root, decoder.Decode(root)
}

// all returns the elements at a path such as "modules/module", in which "*" is any name.
func (e *element) all(path string) []*element {
	if e == nil {
		return nil
	}
	name, rest, deeper := strings.Cut(path, "/")
	var found []*element
	for _, child := range e.Children {
		switch {
		case name != "*" && child.XMLName.Local != name:
		case deeper:
			found = append(found, child.all(rest)...)
		default:
			found = append(found, child)
		}
	}
	return found
}

func (e *element) texts(path string) []string {
	var texts []string
	for _, found := range e.all(path) {
		texts = append(texts, strings.TrimSpace(found.Text))
	}
	return texts
}

func (e *element) text(path string) string {
	return append(e.texts(path), "")[0]
}

func (e *element) walk(visit func(*element)) {
	visit(e)
	for _, child := range e.Children {
		child.walk(visit)
	}
}

var placeholder = regexp.MustCompile(`\$\{[^}]*}`)

// interpolate replaces each ${name} that has a value.
func interpolate(text string, value func(name string) string) string {
	return placeholder.ReplaceAllStringFunc(text, func(whole string) string {
		if found := value(whole[2 : len(whole)-1]); found != "" {
			return found
		}
		return whole
	})
}
