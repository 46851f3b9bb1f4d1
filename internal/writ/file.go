package writ

import (
	"maps"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/yamlfile"
)

// Folder is where a repository keeps its writs.
const Folder = ".github/writs"

// Problem is a fault or a warning, with its place as data. yamlfile.ProblemIn makes one of an error from Parse.
type Problem = yamlfile.Problem

// reservedFields belong to delegation, in which a writ issues a weaker one.
var reservedFields = []string{"issued_by", "requires", "yields", "holder_must"}

// File is a valid writ whose placeholders have no values yet. It is safe for concurrent use.
type File struct {
	path         string
	root         *yamlfile.Node
	unfilled     Writ
	placeholders []string
	warnings     []Problem
}

// Parse reads a writ. Its error is a *fault.Fault that names file, line and column.
func Parse(file string, data []byte) (*File, error) {
	root, err := yamlfile.Parse(file, data)
	if err != nil {
		return nil, err
	}
	if err := validate(file, root); err != nil {
		return nil, err
	}
	r := reader{}
	f := &File{path: file, root: root, unfilled: r.writ(root)}
	if r.err != nil {
		return nil, r.err
	}
	f.placeholders = slices.Sorted(maps.Keys(r.seen))
	for _, warning := range slices.Concat(r.warnings, f.reserved(), f.withoutEffect()) {
		f.warnings = append(f.warnings, yamlfile.ProblemIn(file, warning))
	}
	slices.SortFunc(f.warnings, byPlace)
	return f, nil
}

// Name returns the writ's name.
func (f *File) Name() string { return f.unfilled.Name }

// Holder returns the name of the writ's holder.
func (f *File) Holder() string { return f.unfilled.Holder }

// Warnings returns what is valid but has no effect, or keeps the writ from being issued.
func (f *File) Warnings() []Problem { return f.warnings }

// Placeholders returns the names that need a value, sorted, each as Key gives it.
func (f *File) Placeholders() []string { return f.placeholders }

// Key returns the one spelling of a placeholder's name: "Failing test" is failing_test.
func Key(name string) string {
	return strings.Join(strings.Fields(strings.NewReplacer("-", " ", "_", " ").Replace(strings.ToLower(name))), "_")
}

// Issue fills the placeholders, and returns the writ that a job runs under.
// Values that the writ has no placeholder for are ignored.
func (f *File) Issue(values map[string]string) (Writ, error) {
	if reserved := f.reserved(); len(reserved) > 0 {
		return Writ{}, reserved[0]
	}
	r := reader{values: map[string]string{}}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		key, value := Key(name), strings.TrimSpace(strings.ReplaceAll(values[name], "\r\n", "\n"))
		if value == "" || !slices.Contains(f.placeholders, key) {
			continue
		}
		if other, given := r.values[key]; given && other != value {
			return Writ{}, fault.New("`{%s}` is given two different values.", key).Then("Keep one of them.")
		}
		r.values[key] = value
	}
	if missing := slices.DeleteFunc(slices.Clone(f.placeholders), func(key string) bool { return r.values[key] != "" }); len(missing) > 0 {
		return Writ{}, fault.New("The writ `%s` has no value for `{%s}`.", f.Name(), strings.Join(missing, "}`, `{")).
			Then("Give each a line in the issue, as in `%s: VALUE`, or on a terminal, `--set %[1]s=VALUE`.", missing[0])
	}
	issued := r.writ(f.root)
	if r.err != nil {
		return Writ{}, r.err
	}
	return issued, nil
}

func (f *File) reserved() (faults []error) {
	for _, field := range f.root.Children() {
		if slices.Contains(reservedFields, field.Key()) {
			faults = append(faults, field.KeyFault("is reserved for delegation, which Fencepost does not have, so this writ cannot be issued.").Then("Remove the field."))
		}
	}
	return faults
}
