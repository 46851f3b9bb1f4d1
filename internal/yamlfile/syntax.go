package yamlfile

import (
	"bytes"
	"fmt"
	"regexp"
	"sort"
	"strings"
	"unicode/utf8"

	"github.com/fencepost/fencepost/internal/fault"
)

var (
	libraryPrefix = regexp.MustCompile(`^yaml: (line \d+: )?`)
	noBreakSpace  = regexp.MustCompile(`(?m)(?:^ *|:)(\x{a0})`)
	textInBraces  = regexp.MustCompile(`(?:^ *-|:) +(\{\w+\}) *[^\s#,\]}]`)
	bareStar      = regexp.MustCompile(`(?:^|[\s\[,])(\*)`)
)

// syntaxFault words an error of the YAML library.
func syntaxFault(file string, data []byte, err error) *fault.Fault {
	before, line := failingLine(data, err)
	at := func(offset int) string { return placeAfter(file, before+line[:offset]) }
	indent := len(line) - len(strings.TrimLeft(line, " \t"))
	problem := libraryPrefix.ReplaceAllString(err.Error(), "")
	aboutAlias := strings.Contains(problem, "unknown anchor") || strings.Contains(problem, "alphabetic or numeric")

	if tab := strings.IndexByte(line[:indent], '\t'); tab >= 0 {
		return fault.New("%s: this line is indented with a tab, which YAML forbids.", at(tab)).Then("Indent with spaces.")
	}
	// Such a space makes a key's line into text, and the error comes on the next.
	if space := noBreakSpace.FindStringSubmatchIndex(before + line); space != nil {
		return fault.New("%s: this is a no-break space, as web pages have, and YAML does not take it for a space.", placeAfter(file, (before + line)[:space[2]])).
			Then("Type an ordinary space in its place.")
	}
	if strings.HasPrefix(line[indent:], "```") {
		return fault.New("%s: this line is a Markdown code fence.", at(indent)).Then("Keep only what is between the fences.")
	}
	if star := bareStar.FindStringSubmatchIndex(line); star != nil && aboutAlias {
		return fault.New("%s: YAML reads a leading `*` as an alias, and no anchor has this name.", at(star[2])).
			Then("If it is a pattern, put it in quotes.")
	}
	if braces := textInBraces.FindStringSubmatchIndex(line); braces != nil {
		return fault.New("%s: YAML reads a leading `{` as the start of a mapping.", at(braces[2])).Then("Put the whole value in quotes.")
	}
	if !utf8.ValidString(line) {
		return fault.New("%s: this line is not UTF-8.", at(indent)).Then("Save the file as UTF-8.")
	}
	return fault.New("%s: this line is not valid YAML (%s).", at(indent), shorten(problem)).
		Then("Check its indentation, that each `:` after a key has a space behind it, and that its quotes and brackets close.")
}

// placeAfter names the place that follows the given start of a file.
func placeAfter(file, start string) string {
	column := utf8.RuneCountInString(start[strings.LastIndexByte(start, '\n')+1:]) + 1
	return fmt.Sprintf("%s:%d:%d", file, strings.Count(start, "\n")+1, column)
}

// failingLine finds the line at which the file first fails with err. The
// library's own line number is often absent, or that of an enclosing block.
func failingLine(data []byte, err error) (before, line string) {
	var starts, ends []int
	end := 0
	for row := range bytes.Lines(data) {
		starts = append(starts, end)
		end += len(row)
		ends = append(ends, end)
	}
	i := sort.Search(len(ends)-1, func(i int) bool {
		_, prefixErr := parseDocuments(data[:ends[i]])
		return prefixErr != nil && prefixErr.Error() == err.Error()
	})
	return string(data[:starts[i]]), string(data[starts[i]:ends[i]])
}
