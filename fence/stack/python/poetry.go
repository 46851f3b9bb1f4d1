package python

import (
	"cmp"
	"path"
	"regexp"
	"strconv"
	"strings"
)

func (m *manifest) readPoetry(poetry table) {
	if poetry == nil {
		return
	}
	m.name, m.declared = cmp.Or(m.name, normalized(poetry.text("name"))), true
	m.python = cmp.Or(m.python, poetry.at("dependencies").text("python"))
	needs, optional := m.poetryLines(poetry.at("dependencies"))
	m.needs = append(m.needs, needs...)
	for extra := range poetry.at("extras") {
		for _, name := range poetry.at("extras").list(extra) {
			m.add(extra, optional[normalized(name)]...)
		}
	}
	if lines, _ := m.poetryLines(poetry.at("dev-dependencies")); len(lines) > 0 {
		m.add("dev", lines...)
	}
	for group := range poetry.at("group") {
		lines, _ := m.poetryLines(poetry.at("group", group, "dependencies"))
		m.add(group, lines...)
	}
}

// poetryLines returns a table's requirements as pip takes them, with the optional ones apart, by name.
func (m *manifest) poetryLines(dependencies table) (lines []string, optional map[string][]string) {
	optional = map[string][]string{}
	for name := range dependencies {
		forms := dependencies.tables(name)
		if version := dependencies.text(name); version != "" && name != "python" {
			forms = []table{{"version": version}}
		}
		for _, form := range forms {
			if line := m.poetryLine(name, form); form["optional"] == true {
				optional[normalized(name)] = append(optional[normalized(name)], line)
			} else {
				lines = append(lines, line)
			}
		}
	}
	return lines, optional
}

func (m *manifest) poetryLine(name string, form table) string {
	if dir := form.text("path"); dir != "" {
		m.sources[normalized(name)] = path.Join(m.dir, dir)
	}
	line := withExtras(name, form.list("extras"))
	if isAtAnAddress(form) {
		line += outOfReach
	} else if ranges := versionRanges(form.text("version")); len(ranges) == 1 { // pip has no word for a choice between ranges
		line += strings.Join(ranges[0], ",")
	}
	var markers, pythons []string
	for _, clauses := range versionRanges(form.text("python")) {
		for i, clause := range clauses {
			version := strings.TrimLeft(clause, "<>=!~")
			clauses[i] = "python_full_version " + strings.TrimSuffix(clause, version) + " '" + version + "'"
		}
		pythons = append(pythons, strings.Join(clauses, " and "))
	}
	for _, marker := range []string{form.text("markers"), strings.Join(pythons, " or ")} {
		if marker != "" {
			markers = append(markers, "("+marker+")")
		}
	}
	if platform := form.text("platform"); platform != "" {
		markers = append(markers, "sys_platform == '"+platform+"'")
	}
	return withMarkers(line, markers)
}

var versionClause = regexp.MustCompile(`([<>=!~^]*)\s*v?(\d[\w.*+!]*)`)

// versionRanges reads Poetry's constraints, of which pip's are a part. It returns
// the alternatives, each as clauses that pip takes.
func versionRanges(constraint string) (ranges [][]string) {
	for alternative := range strings.FieldsFuncSeq(constraint, func(r rune) bool { return r == '|' }) {
		var clauses []string
		for _, clause := range versionClause.FindAllStringSubmatch(alternative, -1) {
			operator, version := clause[1], clause[2]
			numbers := releaseOf(version)
			switch operator {
			case "", "=":
				clauses = append(clauses, "=="+version)
			case "^":
				significant := 0
				for significant < len(numbers)-1 && numbers[significant] == 0 {
					significant++
				}
				clauses = append(clauses, ">="+dotted(version), "<"+following(numbers[:significant+1]))
			case "~":
				clauses = append(clauses, ">="+dotted(version), "<"+following(numbers[:min(2, len(numbers))]))
			default:
				clauses = append(clauses, operator+version)
			}
		}
		ranges = append(ranges, clauses)
	}
	return ranges
}

func dotted(version string) string { return strings.TrimSuffix(version, ".*") }

// following returns the first version past those that start with numbers.
func following(numbers []int) string {
	parts := make([]string, len(numbers))
	for i, number := range numbers {
		if i == len(numbers)-1 {
			number++
		}
		parts[i] = strconv.Itoa(number)
	}
	return strings.Join(parts, ".")
}
