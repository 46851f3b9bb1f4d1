// Package shown reads an issue or a comment as GitHub shows it.
//
// A label approves what its sender saw, so whatever Markdown, HTML or Unicode
// can hide must not reach a model. The text takes the road that it takes on
// GitHub, from Markdown to HTML to a document, and only that document's visible
// text is written back as Markdown. Nothing is kept for not being recognised.
package shown

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	rawhtml "github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/fencepost/fencepost/internal/fault"
)

const (
	maxBytes = 4 * 65536 // GitHub takes 65,536 characters
	// maxNodes bounds the two ways in which a short text makes a huge document: tables pad
	// every row to the header's width, and each paragraph opens unclosed tags again.
	maxNodes    = 500_000
	maxOpenTags = 512 // the HTML parser's own limit
	maxImages   = 100
	maxAddress  = 500
)

// markdown knows no emphasis, so `__init__` and `a*b*c` come through as typed. Emphasis hides nothing.
var markdown = goldmark.New(
	goldmark.WithParser(parser.NewParser(
		parser.WithBlockParsers(parser.DefaultBlockParsers()...),
		parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...),
		parser.WithInlineParsers(
			util.Prioritized(parser.NewCodeSpanParser(), 100),
			util.Prioritized(parser.NewLinkParser(), 200),
			util.Prioritized(parser.NewAutoLinkParser(), 300),
			util.Prioritized(parser.NewRawHTMLParser(), 400),
		),
	)),
	goldmark.WithExtensions(extension.Table, extension.Linkify, extension.Footnote),
	goldmark.WithRendererOptions(rawhtml.WithUnsafe()),
)

var (
	lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	// GitHub prints these tags as text.
	printedTags  = regexp.MustCompile(`(?i)<(/?(?:title|textarea|style|xmp|iframe|noembed|noframes|script|plaintext)[\s/>])`)
	openingTag   = regexp.MustCompile(`<[A-Za-z]`)
	delimiterRow = regexp.MustCompile(`(?m)^[ \t>|:-]+$`)
)

// Text is the visible part of a body.
type Text struct {
	Markdown string
	// Images has the address of each image that is shown, in order.
	Images []string
	lines  []line
}

// line is a line of the author's own: quotes are left out.
type line struct {
	text string // with no marker of a list or a heading
	kind kind
	info string // what follows a code block's opening fence, which is not shown
}

type kind int

const (
	prose kind = iota
	heading
	codeBlock // text is the whole block
)

// Title returns the visible part of a title, which GitHub shows as plain text.
func Title(title string) string {
	return strings.Join(strings.Fields(visible(title, false)), " ")
}

// Parse reads the body of an issue or a comment.
func Parse(body string) (Text, error) {
	if len(body) > maxBytes {
		return Text{}, fault.New("The text is longer than GitHub's 65,536 characters.").Then("Shorten it.")
	}
	body = lineEnds.Replace(strings.TrimPrefix(strings.ToValidUTF8(body, "\uFFFD"), "\uFEFF"))
	if widestTable(body)*strings.Count(body, "\n") > maxNodes {
		return Text{}, tooIntricate()
	}
	page, infos, err := toHTML([]byte(body))
	if err != nil {
		return Text{}, err
	}
	if len(openingTag.FindAllStringIndex(body, maxOpenTags))*len(openingTag.FindAllStringIndex(page, -1)) > maxNodes {
		return Text{}, tooIntricate()
	}
	nodes, err := html.ParseFragment(strings.NewReader(page), &html.Node{Type: html.ElementNode, Data: "div", DataAtom: atom.Div})
	if err != nil {
		return Text{}, tooIntricate()
	}
	w := writer{infos: infos}
	for _, node := range nodes {
		w.node(node)
	}
	w.endLine()
	return Text{Markdown: strings.TrimSuffix(w.out.String(), "\n"), Images: w.images, lines: w.lines}, nil
}

func tooIntricate() error {
	return fault.New("The text has too much nesting, too many HTML tags or too large a table to tell what GitHub shows of it.").
		Then("Put pasted output in a code block.")
}

func widestTable(body string) (columns int) {
	for _, row := range delimiterRow.FindAllString(body, -1) {
		columns = max(columns, strings.Count(row, "|"))
	}
	return columns
}

// toHTML also returns what follows each opening fence, by the code below it.
func toHTML(source []byte) (string, map[string]string, error) {
	infos, images := map[string]string{}, 0
	document := markdown.Parser().Parse(text.NewReader(source))
	// One long definition can be used thousands of times, so the targets go before they are printed.
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch link := node.(type) {
		case *ast.Link:
			link.Destination, link.Title = nil, nil
		case *ast.Image:
			if images, link.Title = images+1, nil; images > maxImages || len(link.Destination) > maxAddress {
				link.Destination = nil
			}
		case *ast.FencedCodeBlock:
			if link.Info != nil {
				infos[strings.TrimSpace(string(link.Lines().Value(source)))] = string(link.Info.Value(source))
			}
		}
		return ast.WalkContinue, nil
	})
	var page bytes.Buffer
	err := markdown.Renderer().Render(&page, source, document)
	return printedTags.ReplaceAllString(page.String(), "&lt;$1"), infos, err
}
