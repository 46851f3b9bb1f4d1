package python

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// readRequirementFiles adds the folder's files of requirements, each as a list named for its purpose.
func (r *repository) readRequirementFiles(m *manifest) {
	for _, name := range r.source.Files(func(name string) bool {
		return r.texts[name] != nil && isManifest(name) && requirementsName.MatchString(name)
	}) {
		dir, stem := path.Dir(name), strings.TrimSuffix(name, path.Ext(name))
		purpose := strings.Trim(strings.Replace(strings.ToLower(path.Base(stem)), "requirements", "", 1), "-_.")
		switch {
		case strings.Contains(purpose, "constraints"), path.Ext(name) == ".in" && r.source.Has(stem+".txt"):
			continue
		case path.Dir(dir) == m.dir && slices.Contains(testFolderNames, path.Base(dir)) && (purpose == "" || purpose == "test" || purpose == "dev"):
			purpose = "test"
		case dir != m.dir && dir != path.Join(m.dir, "requirements"):
			continue
		}
		lines := r.requirementLines(m, dir, string(r.texts[name]), map[string]bool{name: true})
		if slices.Contains([]string{"", "base", "common", "main"}, purpose) {
			m.add(always, lines...)
		} else {
			m.add(purpose, lines...)
		}
	}
}

// always names the list that is installed whatever else is.
const always = "requirements-txt"

var (
	comment    = regexp.MustCompile(`(^|\s)#.*`)
	fileOption = regexp.MustCompile(`^(-[rc]|--requirement|--constraint)[=\s]*(\S+)`)
	editable   = regexp.MustCompile(`^(-e|--editable)[=\s]*`)
)

// requirementLines flattens a file of requirements. Its options are dropped: only the operator chooses a registry.
func (r *repository) requirementLines(m *manifest, dir, text string, seen map[string]bool) (lines []string) {
	// Windows PowerShell saves `pip freeze` as UTF-16, which pip reads.
	text, _, _ = transform.String(unicode.BOMOverride(transform.Nop), text) // what does not decode is replaced
	text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\\\n", " ")
	for line := range strings.Lines(text) {
		line = editable.ReplaceAllString(strings.TrimSpace(comment.ReplaceAllString(line, "")), "")
		if option := fileOption.FindStringSubmatch(line); option != nil {
			name := path.Join(dir, option[2])
			if seen[name] {
				continue
			}
			seen[name] = true
			included := r.requirementLines(m, path.Dir(name), string(r.texts[name]), seen)
			if strings.HasPrefix(strings.TrimLeft(option[1], "-"), "c") {
				m.constraints = append(m.constraints, included...)
			} else {
				lines = append(lines, included...)
			}
			continue
		}
		target, extras, hasExtras := strings.Cut(strings.TrimPrefix(line, "file:"), "[")
		isPath := strings.HasPrefix(line, ".") || strings.HasPrefix(line, "file:") || strings.Contains(target, "/") && r.folders[path.Join(m.dir, target)]
		switch {
		case line == "" || line[0] == '-':
		case !isPath:
			lines = append(lines, line)
		case hasExtras:
			lines = append(lines, "./"+path.Join(m.dir, target)+"["+extras)
		default:
			lines = append(lines, "./"+path.Join(m.dir, target))
		}
	}
	return lines
}
