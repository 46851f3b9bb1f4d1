package testbed

import "maps"

// ShellSettings is the repository's file of a ShellProject.
const ShellSettings = `commands:
  test: sh run.sh > report.xml
  report: report.xml
  tests: [tests]
  canary: { file: "tests/{name}.sh", text: "test_{name}() { equal 1 2; }" }
`

// ShellProject returns a project that needs no compiler, with more laid over it. Its `add` is
// wrong, and it has no tests: each function test_NAME in tests/*.sh would be one.
func ShellProject(more Files) Files {
	files := Files{
		".github/fencepost.yml": ShellSettings,
		"run.sh": `equal() { [ "$1" = "$2" ] || { echo "got $1, want $2"; return 1; }; }
for file in lib/*.sh tests/*.sh; do . "./$file"; done
echo '<testsuite>'
for name in $(sed -n 's/^\(test_[A-Za-z0-9_]*\).*/\1/p' tests/*.sh); do
	said=$($name) && echo "<testcase name='$name'/>" || echo "<testcase name='$name'><failure>$said</failure></testcase>"
done
echo '</testsuite>'
`,
		"lib/add.sh": "add() { echo 0; }\n",
	}
	maps.Copy(files, more)
	return files
}
