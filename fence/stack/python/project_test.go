package python

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/fence/stack/stacktest"
	"github.com/fencepost/fencepost/internal/disk"
	"github.com/fencepost/fencepost/internal/testbed"
)

const (
	aFunction = "def test_a():\n    pass\n"
	aCase     = "import unittest\nclass A(unittest.TestCase):\n    def test_a(self): pass\n"
	aManage   = `os.environ.setdefault("DJANGO_SETTINGS_MODULE", "site.settings")`
)

func projectsIn(t *testing.T, files testbed.Files) []*project {
	t.Helper()
	found, err := find(t.Context(), stacktest.Source(t, files), &stack.Host{Markers: []string{"go.mod", "package.json"}, Holds: &disk.Holds{}, Cache: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	var projects []*project
	for _, p := range found {
		projects = append(projects, p.(*project))
	}
	return projects
}

func TestDetection(t *testing.T) {
	for name, c := range map[string]struct {
		files testbed.Files
		want  string // the test commands
	}{
		"another stack's scripts": {testbed.Files{"go.mod": "", "tools/test_a.py": aFunction, "docs/requirements.txt": "sphinx"}, ""},
		"a manifest and no tests": {testbed.Files{"pyproject.toml": "", "contest.py": aFunction}, ""},
		"a broken manifest too":   {testbed.Files{"go.mod": "", "pyproject.toml": "["}, ""},
		"unittest":                {testbed.Files{"a_test.py": aCase}, "python -m unittest discover -p '*_test.py'"},
		"unittest in a folder":    {testbed.Files{"setup.py": "", "tests/test_a.py": aCase}, "python -m unittest discover -s tests"},
		"pytest is required":      {testbed.Files{"requirements.txt": "pytest", "test_a.py": aCase}, "python -m pytest"},
		"examples are set aside": {
			testbed.Files{"pyproject.toml": "", "test_a.py": aFunction, "examples/b/pyproject.toml": "", "examples/b/test_b.py": aFunction},
			"python -m pytest --ignore examples",
		},
		"Django": {testbed.Files{"manage.py": aManage, "app/tests.py": aCase}, "python manage.py test --settings=site.settings"},
		"pytest-django": {
			testbed.Files{"manage.py": aManage, "requirements/dev.txt": "pytest-django", "app/test_a.py": aCase},
			"DJANGO_SETTINGS_MODULE=site.settings python -m pytest",
		},
		"a Django library with a sample site": {
			testbed.Files{"setup.cfg": "", "site/manage.py": aManage, "tests/settings.py": "INSTALLED_APPS = []", "tests/test_a.py": aCase},
			"python -m django test --settings=tests.settings",
		},
		"one project in another": {
			testbed.Files{"tox.ini": "", "test_a.py": aFunction, "my lib/setup.py": "", "my lib/test_b.py": aFunction},
			"python -m pytest --ignore 'my lib'; (cd 'my lib' && " + (&project{dir: "my lib"}).environment() + "/bin/python -m pytest)",
		},
	} {
		var commands []string
		for _, p := range projectsIn(t, c.files) {
			if len(p.Units()) > 0 {
				commands = append(commands, p.testCommand())
			}
		}
		if got := strings.Join(commands, "; "); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestWhatIsInstalled(t *testing.T) {
	for name, c := range map[string]struct {
		files testbed.Files
		want  string
	}{
		"requirements files": {testbed.Files{
			"requirements.txt":      "\uFEFF--index-url https://registry.invalid\r\na==1 \\\r\n --hash=sha256:0 # why\r\n-c constraints.txt\r\n-e .\r\n",
			"constraints.txt":       "\xff\xfeb\x00<\x002\x00",
			"requirements/test.txt": "-r ../requirements.txt\n-r test.txt\nb\n",
			"requirements-docs.txt": "sphinx\nPyYAML",
		}, "PyYAML|a==1   --hash=sha256:0|b|pytest pinned b<2"},
		"extras and groups": {testbed.Files{"pyproject.toml": `
			[project]
			dependencies = ["a"]
			optional-dependencies = { fast = ["b"], docs = ["sphinx"] }
			[dependency-groups]
			Tests = ["pytest>8", { include-group = "cover" }]
			cover = ["coverage", { include-group = "Tests" }]
			dev = ["ruff", "pytest-mock"]`,
			"tox.ini": "[testenv]\nextras = fast\ndeps =\n  old: six\n\n  c\n",
		}, "a|b|c|coverage|pytest-mock|pytest>8 pinned "},
		"Poetry": {testbed.Files{"pyproject.toml": `
			[tool.poetry.dependencies]
			python = "^3.9"
			a = "^0.2.3"
			b = { version = "~1.2", extras = ["x"], python = "<3.11" }
			c = { version = "*", optional = true }
			[tool.poetry.group.dev.dependencies]
			pytest = "8.1"`,
			"poetry.lock": `
			[[package]]
			name = "a"
			version = "0.2.4"
			files = [{ file = "a.whl", hash = "sha256:0" }]
			[[package]]
			name = "d"
			version = "1"
			source = { type = "git", url = "https://git.invalid/d" }`,
		}, "a>=0.2.3,<0.3|b[x]>=1.2,<1.3 ; (python_full_version < '3.11')|pytest==8.1 pinned a==0.2.4 --hash=sha256:0|d==0+not.in.a.registry"},
		"a lock that forks": {testbed.Files{"pyproject.toml": "", "uv.lock": `
			package = [
				{ name = "a", version = "1", resolution-markers = ["m", "n"] },
				{ name = "a", version = "2", resolution-markers = ["o"] },
				{ name = "own", version = "1", source = { editable = "." } },
			]`,
		}, "pytest pinned a==1 ; (m) or (n)|a==2 ; (o)"},
		"uv's sources": {testbed.Files{"lib/pyproject.toml": "project = { dependencies = ['d'] }", "pyproject.toml": `
			project = { dependencies = ["a", "b", "c"] }
			[tool.uv.sources]
			a = { git = "https://git.invalid/a" }
			b = [{ url = "https://files.invalid/b.whl", marker = "m" }]
			c = [{ path = "lib" }]`,
		}, "a|b|d|pytest pinned a==0+not.in.a.registry|b==0+not.in.a.registry ; m"},
		"Pipenv": {testbed.Files{
			"Pipfile":      "[packages]\na = '*'\n[dev-packages]\nb = { version = '>1', markers = 'm', os_name = \"== 'nt'\" }\nc = { git = 'x' }",
			"Pipfile.lock": `{"default": {"a": {"version": "==1", "hashes": ["sha256:0"]}}}`,
		}, "a|b>1 ; (m) and os_name == 'nt'|c==0+not.in.a.registry|pytest pinned a==1 --hash=sha256:0"},
	} {
		c.files["test_a.py"] = "import yaml\n" + aFunction
		wanted, err := projectsIn(t, c.files)[0].gather(t.Context(), nil)
		if err != nil {
			t.Fatal(err)
		}
		list := func(lines []string) string {
			return strings.Join(slices.Compact(slices.Sorted(slices.Values(lines))), "|")
		}
		if got := list(wanted.requirements) + " pinned " + list(wanted.constraints); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

func TestATestsDigestFollowsWhatItUses(t *testing.T) {
	digests := func(helper string) (byName map[string]string) {
		byName = map[string]string{}
		for _, test := range projectsIn(t, testbed.Files{
			"tests/conftest.py": "def price():\n    return " + helper,
			"tests/test_a.py":   "def test_plain(): pass\ndef test_priced(price): pass\n",
		})[0].Units()[0].Tests {
			byName[test.Name] = test.Digest
		}
		return byName
	}
	one, same, two := digests("1"), digests("1  # one"), digests("2")
	const plain, priced = "tests/test_a.py::test_plain", "tests/test_a.py::test_priced"
	if len(one) != 2 || one[priced] != same[priced] || one[priced] == two[priced] || one[plain] != two[plain] {
		t.Errorf("got %v, %v and %v", one, same, two)
	}
}

func TestNearestStartsWithTheScriptsOwnTests(t *testing.T) {
	files := testbed.Files{"shop/__init__.py": "", "tests/test_cart.py": aFunction, "tests/test_totals.py": "from shop import (\n  tax as t,\n)\n" + aFunction}
	for i := range wholeUpTo {
		files["tests/test_rest.py"] += fmt.Sprintf("def test_%d(): pass\n", i)
	}
	p := projectsIn(t, files)[0]
	for script, want := range map[string]string{"shop/cart.py": "tests/test_cart.py", "shop/tax.py": "tests/test_totals.py"} {
		if parts := p.Nearest(script); len(parts) != 2 || len(parts[0].Tests) != 1 || parts[0].Tests[0].File != want || len(parts[1].Tests) != wholeUpTo+1 {
			t.Errorf("%s: got %v", script, parts)
		}
	}
}

func TestVersionConstraints(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		have, want := rapid.IntRange(0, 20).Draw(t, "have"), rapid.IntRange(0, 20).Draw(t, "want")
		version := fmt.Sprintf("3.%d.%d", have, rapid.IntRange(0, 9).Draw(t, "patch"))
		for form, allowed := range map[string]bool{
			">= 3.%d": have >= want, ">=3.%d,<4": have >= want, "<3.%d": have < want, "<=3.%d": have <= want,
			"^3.%d": have >= want, "~=3.%d": have >= want, "~3.%d": have == want, "~=3.%d.0": have == want,
			"==3.%d.*": have == want, "3.%d": have == want, ">=2.7, !=3.%d.*": have != want, "~2.7 || ^3.%d": have >= want,
		} {
			if constraint := fmt.Sprintf(form, want); allows(constraint, version) != allowed {
				t.Fatalf("%s for %s: want %v", constraint, version, allowed)
			}
		}
	})
}
