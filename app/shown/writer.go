package shown

import (
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
)

// maxIndents keeps the output in proportion to the input. Deeper text is written at this depth.
const maxIndents = 12

const minImageSide = 24 // pixels, or per cent

var (
	// unshown are the elements whose content GitHub removes or a browser does not draw.
	unshown = strings.Fields("audio math noscript rp svg template video")
	blocks  = strings.Fields("p div details summary dl dt dd section figure figcaption caption")
	// languages may follow a fence. The word is not shown, so it cannot be just any word.
	languages = strings.Fields("bash c console cpp css diff go html java javascript js json jsx markdown md py python " +
		"ruby rust sh shell sql suggestion text toml ts tsx typescript xml yaml yml")
)

// writer turns a document's visible text back into Markdown.
type writer struct {
	out    strings.Builder
	lines  []line
	images []string
	infos  map[string]string

	current strings.Builder // the line being gathered
	level   int             // of the heading being gathered
	indents []indent
	quotes  int
	inCell  bool
	gap     bool // an empty line goes before the next
}

// indent is what a quote or a list item puts before its first line and before the rest.
type indent struct {
	first, rest string
	begun       bool
}

func (w *writer) node(n *html.Node) {
	switch {
	case n.Type == html.TextNode:
		w.text(visible(n.Data, false))
	case n.Type == html.ElementNode && !hidden(n):
		w.element(n)
	}
}

func (w *writer) children(n *html.Node) {
	for child := range n.ChildNodes() {
		w.node(child)
	}
}

func hidden(n *html.Node) bool {
	_, flagged := attribute(n, "hidden")
	role, _ := attribute(n, "role")
	return flagged || role == "doc-backlink" || slices.Contains(unshown, n.Data)
}

// shrunk reports whether an image is drawn too small for a reader to see what a model would.
func shrunk(n *html.Node) bool {
	return slices.ContainsFunc(n.Attr, func(a html.Attribute) bool {
		size, err := strconv.ParseFloat(strings.TrimRight(a.Val, "px% "), 64)
		return (a.Key == "width" || a.Key == "height") && a.Val != "auto" && (err != nil || size < minImageSide)
	})
}

func attribute(n *html.Node, name string) (string, bool) {
	for _, a := range n.Attr {
		if a.Key == name {
			return a.Val, true
		}
	}
	return "", false
}

func (w *writer) element(n *html.Node) {
	switch n.Data {
	case "br":
		w.text("\n")
	case "img":
		w.text("[image]")
		if source, _ := attribute(n, "src"); source != "" && len(source) <= maxAddress && len(w.images) < maxImages && !shrunk(n) {
			w.images = append(w.images, source)
		}
	case "sup":
		w.text("^")
		w.children(n)
	case "code":
		w.text(codeSpan(strings.ReplaceAll(content(n), "\n", " ")))
	case "pre":
		w.block(func() { w.codeBlock(n) })
	case "hr":
		w.block(func() { w.write("---") })
	case "h1", "h2", "h3", "h4", "h5", "h6":
		w.block(func() {
			w.level = int(n.Data[1] - '0')
			w.children(n)
		})
		w.level = 0
	case "blockquote":
		w.block(func() {
			w.quotes++
			w.indented(n, indent{first: "> ", rest: "> "})
			w.quotes--
		})
	case "ul", "ol":
		w.list(n)
	case "table":
		w.block(func() { w.children(n) })
	case "tr":
		w.row(n)
	default:
		if slices.Contains(blocks, n.Data) {
			w.block(func() { w.children(n) })
		} else {
			w.children(n)
		}
	}
}

func (w *writer) block(inside func()) {
	w.endLine()
	w.gap = true
	inside()
	w.endLine()
	w.gap = true
}

func (w *writer) indented(n *html.Node, by indent) {
	w.indents = append(w.indents, by)
	w.children(n)
	w.endLine()
	w.indents = w.indents[:len(w.indents)-1]
}

func (w *writer) list(n *html.Node) {
	w.endLine()
	nested := n.Parent != nil && n.Parent.Data == "li"
	w.gap = w.gap || !nested
	start, _ := attribute(n, "start")
	number, err := strconv.Atoi(start)
	if err != nil {
		number = 1
	}
	for item := range n.ChildNodes() {
		if item.Type != html.ElementNode || item.Data != "li" || hidden(item) {
			w.node(item)
			continue
		}
		marker := "- "
		if n.Data == "ol" {
			marker = strconv.Itoa(number) + ". "
			number++
		}
		w.endLine()
		w.indented(item, indent{first: marker, rest: strings.Repeat(" ", len(marker))})
	}
	w.endLine()
	w.gap = w.gap || !nested
}

func (w *writer) row(n *html.Node) {
	w.endLine()
	outer, headers := w.inCell, 0
	w.inCell = true
	for cell := range n.ChildNodes() {
		if cell.Type != html.ElementNode {
			continue
		}
		if cell.Data == "th" {
			headers++
		}
		w.text("| ")
		w.node(cell)
		w.text(" ")
	}
	w.text("|")
	w.inCell = outer
	w.endLine()
	if headers > 0 {
		w.write(strings.Repeat("| --- ", headers) + "|")
	}
}

// content is the visible text below n, with its spacing.
func content(n *html.Node) string {
	var all strings.Builder
	var gather func(*html.Node)
	gather = func(n *html.Node) {
		for child := range n.ChildNodes() {
			switch {
			case child.Type == html.TextNode:
				all.WriteString(child.Data)
			case child.Type == html.ElementNode && !hidden(child):
				gather(child)
			}
		}
	}
	gather(n)
	return visible(all.String(), true)
}

// fenceFor returns a run of backticks that is longer than any in code.
func fenceFor(code string, least int) string {
	run := 0
	for _, r := range code {
		if run++; r != '`' {
			run = 0
		}
		least = max(least, run+1)
	}
	return strings.Repeat("`", least)
}

func codeSpan(code string) string {
	fence := fenceFor(code, 1)
	if len(fence) > 1 {
		code = " " + code + " "
	}
	return fence + code + fence
}

func (w *writer) codeBlock(n *html.Node) {
	code := strings.TrimSuffix(content(n), "\n")
	fence, language := fenceFor(code, 3), ""
	if n.FirstChild != nil {
		class, _ := attribute(n.FirstChild, "class")
		if name := strings.TrimPrefix(class, "language-"); slices.Contains(languages, name) {
			language = name
		}
	}
	w.write(fence + language)
	for text := range strings.SplitSeq(code, "\n") {
		w.write(text)
	}
	w.write(fence)
	w.note(line{text: strings.TrimSpace(code), kind: codeBlock, info: w.infos[strings.TrimSpace(code)]})
}

// text adds to the current line. In an issue, GitHub shows each line break as typed.
func (w *writer) text(text string) {
	if w.inCell {
		text = strings.ReplaceAll(text, "\n", " ")
	}
	for part := range strings.Lines(text) {
		w.current.WriteString(part)
		if strings.HasSuffix(part, "\n") {
			w.endLine()
		}
	}
}

func (w *writer) endLine() {
	text := strings.TrimSpace(w.current.String())
	w.current.Reset()
	switch {
	case text == "":
	case w.level > 0:
		w.write(strings.Repeat("#", w.level) + " " + text)
		w.note(line{text: text, kind: heading})
	default:
		w.write(text)
		w.note(line{text: text, kind: prose})
	}
}

func (w *writer) note(l line) {
	if w.quotes == 0 {
		w.lines = append(w.lines, l)
	}
}

func (w *writer) write(text string) {
	indents := w.indents[:min(len(w.indents), maxIndents)]
	if w.gap && w.out.Len() > 0 {
		// The empty line belongs only to the quotes and items that have begun.
		var begun string
		for _, by := range indents {
			if by.begun {
				begun += by.rest
			}
		}
		w.out.WriteString(strings.TrimRight(begun, " ") + "\n")
	}
	w.gap = false
	var prefix string
	for i, by := range indents {
		if by.begun {
			prefix += by.rest
		} else {
			prefix += by.first
		}
		indents[i].begun = true
	}
	if text == "" {
		prefix = strings.TrimRight(prefix, " ")
	}
	w.out.WriteString(prefix + text + "\n")
}
