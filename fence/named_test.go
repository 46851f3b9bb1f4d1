package fence

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

func TestOnlyScriptsThatACommandRunsAreFenced(t *testing.T) {
	for command, want := range map[string]string{
		`./scripts/gen.sh src/schema.json`:                       "scripts/gen.sh",
		`CI=1 bash -eu "ci/run tests.sh" | tee log`:              "ci/run tests.sh",
		`python3 -u tools/gen.py models.py && make`:              "tools/gen.py",
		`timeout 5m env A=b bundle exec ruby bin/check.rb`:       "bin/check.rb",
		`(cd web && node build.mjs); . ./env.sh`:                 "env.sh,web/build.mjs",
		`sh -ec 'cd ci; ./all'`:                                  "ci/all",
		`"$PWD/a.sh" $(/checkout/b.sh)`:                          "a.sh,b.sh",
		`bash -euo pipefail ci/run data.txt`:                     "ci/run",
		`timeout -s KILL 60 ruby -I lib t/all.rb lib/a.rb`:       "t/all.rb",
		`prove | awk -f ci/junit.awk; psql -f db/schema.sql`:     "ci/junit.awk",
		`vendor/bin/phpunit -c ci/unit.xml --bootstrap=boot.php`: "boot.php,ci/unit.xml,vendor/bin/phpunit",
		`go run tools/gen.go`:                                    "tools/gen.go",
		`cc -o out src/add.c; ruby -c lib/a.rb; sh -n lib.sh`:    "",
		`python -m compileall app.py; pnpm -r build`:             "",
		`cmake -S . src/main.c; grep -l php src/a.php`:           "",
	} {
		if got := strings.Join(slices.Sorted(maps.Keys(scriptsRunBy([]string{command}))), ","); got != want {
			t.Errorf("%s runs %q, want %q", command, got, want)
		}
	}
}
