package shown

import (
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/internal/fault"
)

// File is a code block that is titled with a path.
type File struct {
	Path string `json:"path"`
	Code string `json:"code"`
	// Unseen is set when the title follows the opening fence, where GitHub does not show it.
	Unseen bool `json:"unseen,omitempty"`
}

const aPath = `[\pL\pN_.][\pL\pN_./@+\[\]-]{0,250}\.[A-Za-z][A-Za-z0-9]{0,11}`

var (
	titleLine    = regexp.MustCompile(`(?i)^(?:` + marks + `(?:new )?(?:test )?(?:file(?: ?name)?|path)` + marks + `\pZ*:?` + marks + `\pZ+)?(\S+?):?$`)
	titleComment = regexp.MustCompile(`^(?://|#|--|/\*)\s*(.+?)\s*(?:\*/)?$`)
	titleInfo    = regexp.MustCompile(`(?:^|[\s:]|(?:title|file|filename|name|path)=["']?)(` + aPath + `)["'}]*(?:\s|$)`)
	wholePath    = regexp.MustCompile(`^` + aPath + `$`)
)

// Files returns the code blocks that have a path on the line above, in a comment on their first
// line, or after their opening fence. Those of a prototype are left out. It refuses two for one path.
func (t Text) Files() ([]File, error) {
	var prototype []string
	for _, a := range t.answers(map[string]bool{folded("Prototype"): true})[folded("Prototype")] {
		prototype = append(prototype, codeUnder(a.section)...)
	}
	var files []File
	codeAt := map[string]string{}
	for _, file := range filesIn(t.lines) {
		switch earlier, seen := codeAt[file.Path]; {
		case slices.Contains(prototype, file.Code), seen && earlier == file.Code:
		case seen:
			return nil, fault.New("Two code blocks are titled `%s`.", file.Path).Then("Give the file whole, in one block, or take the title off those that are examples.")
		default:
			codeAt[file.Path] = file.Code
			files = append(files, file)
		}
	}
	return files, nil
}

func filesIn(lines []line) (files []File) {
	for i, l := range lines {
		if l.kind != codeBlock || l.text == "" {
			continue
		}
		file := File{Code: l.text}
		if i > 0 && lines[i-1].kind != codeBlock {
			file.Path = titleIn(lines[i-1].text)
		}
		first, _, _ := strings.Cut(l.text, "\n")
		if match := titleComment.FindStringSubmatch(first); file.Path == "" && match != nil {
			file.Path = titleIn(match[1])
		}
		if match := titleInfo.FindStringSubmatch(l.info); file.Path == "" && match != nil {
			file.Path, file.Unseen = titleIn(match[1]), true
		}
		if file.Path != "" {
			files = append(files, file)
		}
	}
	return files
}

// titleIn returns the path that a line consists of, or "".
func titleIn(text string) string {
	match := titleLine.FindStringSubmatch(unwrapped(text))
	if match == nil {
		return ""
	}
	path := strings.TrimPrefix(unwrapped(strings.TrimSuffix(unwrapped(match[1]), ":")), "./")
	if !wholePath.MatchString(path) || !fs.ValidPath(path) || slices.Contains(strings.Split(strings.ToLower(path), "/"), ".git") {
		return ""
	}
	return path
}
