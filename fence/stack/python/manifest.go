package python

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
)

// manifest is what the files in one folder say of a package and its needs.
//
// Every requirement is a line as pip takes it, but that a path is from the
// repository's root and starts with "./".
type manifest struct {
	dir  string
	name string
	// needs are what the code requires; optional are its extras and groups, by name.
	needs    []string
	optional map[string][]string
	// sources maps names to the folders in this repository that provide them.
	sources     map[string]string
	overrides   []string
	constraints []string
	python      string // the versions that it allows
	// build is nil when the folder is not meant to be packaged.
	build *buildSystem
	// declared is set when needs are known without running the build.
	declared bool
}

type buildSystem struct {
	requires []string
	backend  []string // its name, then the folders that it is imported from
}

var (
	requirementName = regexp.MustCompile(`^\s*([A-Za-z0-9][\w.-]*)\s*(?:\[([^\]]*)\])?`)
	separators      = regexp.MustCompile(`[-_.]+`)
)

func normalized(name string) string { return strings.ToLower(separators.ReplaceAllString(name, "-")) }

// nameOf returns the package, or the path, that a line requires, and the extras.
func nameOf(line string) (name string, extras []string) {
	list := func(text string) []string { return strings.Fields(normalized(strings.ReplaceAll(text, ",", " "))) }
	if strings.HasPrefix(line, "./") {
		dir, extras, _ := strings.Cut(strings.TrimSuffix(line, "]"), "[")
		return dir, list(extras)
	}
	match := requirementName.FindStringSubmatch(line)
	if match == nil {
		return "", nil
	}
	return normalized(match[1]), list(match[2])
}

func (r *repository) manifest(dir string) (*manifest, error) {
	if m := r.manifests[dir]; m != nil {
		return m, nil
	}
	m := &manifest{dir: dir, optional: map[string][]string{}, sources: map[string]string{}}
	readers := []struct {
		file string
		read func(table)
	}{
		{"setup.cfg", m.readSetupConfig},
		{"pyproject.toml", func(document table) { r.readPyproject(m, document) }},
		{"tox.ini", func(document table) { r.readTox(m, document.at("testenv")) }},
		{"tox.toml", func(document table) { r.readTox(m, document.at("env_run_base")) }},
		{"Pipfile", m.readPipfile},
	}
	for _, reader := range readers {
		document, err := r.document(dir, reader.file)
		if err != nil {
			return nil, err
		}
		reader.read(document)
	}
	if m.build == nil && strings.Contains(string(r.texts[path.Join(dir, "setup.py")]), "setup(") {
		m.build = setuptools()
	}
	r.readRequirementFiles(m)
	r.manifests[dir] = m
	return m, nil
}

func setuptools() *buildSystem {
	return &buildSystem{[]string{"setuptools"}, []string{"setuptools.build_meta:__legacy__"}}
}

func (m *manifest) add(list string, lines ...string) {
	m.optional[normalized(list)] = append(m.optional[normalized(list)], lines...)
}

// readSetupConfig leaves requirements to the build, which knows the format's many forms.
func (m *manifest) readSetupConfig(document table) {
	m.name, m.python = normalized(document.at("metadata").text("name")), document.at("options").text("python_requires")
	if m.name != "" {
		m.build = setuptools()
	}
	if lines := document.at("options").list("tests_require"); len(lines) > 0 {
		m.add("test", lines...)
	}
}

func (r *repository) readPyproject(m *manifest, document table) {
	project, tool, system := document.at("project"), document.at("tool"), document.at("build-system")
	m.name = cmp.Or(normalized(project.text("name")), m.name)
	m.python = cmp.Or(project.text("requires-python"), m.python)
	m.needs, m.declared = project.list("dependencies"), project != nil
	for _, lists := range []table{project.at("optional-dependencies"), tool.at("pdm", "dev-dependencies")} {
		for name := range lists {
			m.add(name, lists.list(name)...)
		}
	}
	groups := document.at("dependency-groups")
	for name := range groups {
		m.add(name, groupLines(groups, name, map[string]bool{})...)
	}
	m.readUV(tool.at("uv"))
	m.readPoetry(tool.at("poetry"))
	for name := range tool.at("hatch", "envs") {
		env := tool.at("hatch", "envs", name)
		lines := slices.Concat(env.list("dependencies"), env.list("extra-dependencies"), m.extras(env.list("features")))
		m.add(strings.Replace(name, "default", "dev", 1), lines...)
	}
	r.readTox(m, tool.at("tox", "env_run_base"))

	// With no build system named, only a project that has a use for its metadata is taken for a package.
	switch {
	case tool.at("uv")["package"] == false || tool.at("poetry")["package-mode"] == false:
		m.build = nil
	case system.text("build-backend") != "":
		m.build = &buildSystem{system.list("requires"), append([]string{system.text("build-backend")}, system.list("backend-path")...)}
	case system != nil, project["scripts"] != nil, project["entry-points"] != nil, project["dynamic"] != nil, tool["setuptools"] != nil:
		m.build = setuptools()
		m.build.requires = append(m.build.requires, system.list("requires")...)
	}
}

func groupLines(groups table, name string, seen map[string]bool) []string {
	if seen[name] {
		return nil
	}
	seen[name] = true
	lines := groups.list(name)
	for _, included := range groups.tables(name) {
		lines = append(lines, groupLines(groups, included.text("include-group"), seen)...)
	}
	return lines
}

func (m *manifest) readUV(uv table) {
	if lines := uv.list("dev-dependencies"); len(lines) > 0 {
		m.add("dev", lines...)
	}
	m.overrides, m.constraints = uv.list("override-dependencies"), uv.list("constraint-dependencies")
	for name := range uv.at("sources") {
		for _, source := range uv.at("sources").tables(name) {
			switch {
			case source["workspace"] == true:
				m.sources[normalized(name)] = "" // found by its name
			case source.text("path") != "":
				m.sources[normalized(name)] = path.Join(m.dir, source.text("path"))
			case isAtAnAddress(source) && source["extra"] == nil && source["group"] == nil:
				m.constraints = append(m.constraints, withMarkers(name+outOfReach, source.list("marker")))
			}
		}
	}
}

// isAtAnAddress reports whether uv, Poetry or Pipenv would fetch a package from elsewhere than a registry.
func isAtAnAddress(source table) bool {
	return cmp.Or(source.text("git"), source.text("url"), source.text("file")) != ""
}

// extras returns a requirement for some of the folder's own extras or groups.
func (m *manifest) extras(names []string) []string {
	if len(names) == 0 {
		return nil
	}
	return []string{"./" + m.dir + "[" + strings.Join(names, ",") + "]"}
}

var toxFactors = regexp.MustCompile(`^[\w!{},.-]+:\s`)

// readTox takes what every one of tox's test environments has.
func (r *repository) readTox(m *manifest, env table) {
	plain := func(key string) []string {
		return slices.DeleteFunc(env.list(key), func(line string) bool {
			return toxFactors.MatchString(line) || strings.Contains(strings.ReplaceAll(line, "{toxinidir}", ""), "{")
		})
	}
	text := strings.ReplaceAll(strings.Join(plain("deps"), "\n"), "{toxinidir}", ".")
	lines := slices.Concat(r.requirementLines(m, m.dir, text, map[string]bool{}), m.extras(slices.Concat(plain("extras"), plain("dependency_groups"))))
	if len(lines) > 0 {
		m.add("test", lines...)
	}
}

func (m *manifest) readPipfile(document table) {
	lines := func(packages table) (lines []string) {
		for name := range packages {
			lines = append(lines, m.pipfileLine(name, packages.text(name), packages.at(name)))
		}
		return lines
	}
	if m.needs = append(m.needs, lines(document.at("packages"))...); document != nil {
		m.add("dev", lines(document.at("dev-packages"))...)
	}
}

func (m *manifest) pipfileLine(name, version string, form table) string {
	if dir := cmp.Or(form.text("path"), form.text("file")); dir != "" && !strings.Contains(dir, "://") {
		return "./" + path.Join(m.dir, dir)
	}
	version = strings.TrimPrefix(cmp.Or(version, form.text("version")), "*")
	if isAtAnAddress(form) {
		version = outOfReach
	}
	var markers []string
	if text := form.text("markers"); text != "" {
		markers = append(markers, "("+text+")")
	}
	for _, variable := range []string{"os_name", "sys_platform", "platform_system", "platform_machine", "python_version"} {
		if comparison := form.text(variable); comparison != "" {
			markers = append(markers, variable+" "+comparison)
		}
	}
	return withMarkers(withExtras(name, form.list("extras"))+version, markers)
}

func withMarkers(line string, markers []string) string {
	if len(markers) == 0 {
		return line
	}
	return line + " ; " + strings.Join(markers, " and ")
}

func withExtras(name string, extras []string) string {
	if len(extras) == 0 {
		return name
	}
	return name + "[" + strings.Join(extras, ",") + "]"
}
