package javascript

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func withScripts(scripts map[string]any) *pkg {
	k := &pkg{dir: ".", manifest: object{"scripts": scripts}}
	k.root = k
	return k
}

func TestScripts(t *testing.T) {
	for _, c := range []struct{ script, builds, starts string }{
		{"jest --coverage -u --config ci.js", "", "jest '/checkout/src/a\\.test\\.js' --config ci.js --ci"},
		{"jest --update-snapshot --watch-all -o --changed-since main --max-workers 50%", "", "jest '/checkout/src/a\\.test\\.js' --max-workers 50% --ci"},
		{"corepack pnpm jest", "", "jest '/checkout/src/a\\.test\\.js' --ci"},
		{"cross-env TZ=UTC vitest run src --reporter dot", "", "export TZ=UTC; vitest run /checkout/src/a.test.js --no-coverage"},
		{"node --expose-gc ./node_modules/vitest/dist/cli-wrapper.js run", "", "node --expose-gc ./node_modules/vitest/dist/cli-wrapper.js run /checkout/src/a.test.js"},
		{"vitest other", "", "vitest run other --no-coverage"},
		{"node --experimental-vm-modules node_modules/jest/bin/jest.js | tee log", "", "node --experimental-vm-modules node_modules/jest/bin/jest.js '/"},
		{"npm run lint && tsc --noEmit && npm run build && npm run unit -- --globals", "tsc -p .", "vitest run --globals --no-coverage"},
		{"run-s lint un*", "", "vitest run /checkout/src/a.test.js --no-coverage"},
		{"rm -r out || true; c8 --100 node --import tsx --test 'out/**/*.js'", "rm -r out || true", "node --test --import tsx 'out/**/*.js'"},
		{"node --test --test-reporter spec src/*.test.js", "", "node --test /checkout/src/a.test.js"},
	} {
		runners := withScripts(map[string]any{"test": c.script, "lint": "tool .", "build": "tsc -p .", "unit": "vitest"}).scripted("test")
		if len(runners) != 1 {
			t.Errorf("%s starts %d runners", c.script, len(runners))
			continue
		}
		var builds []string
		for _, build := range runners[0].builds {
			builds = append(builds, build.line())
		}
		if line := runners[0].command(".", []string{"src/a.test.js"}); !strings.Contains(line, c.starts) || strings.Join(builds, "\n") != c.builds {
			t.Errorf("%s builds with %q and starts %s", c.script, builds, line)
		}
	}
}

// Whatever a script holds before it, even calls to itself, its runner is found and cannot write snapshots.
func TestRunnerIsFoundAfterAnyCommands(t *testing.T) {
	commands := []string{"npm test", "yarn other", "A=1", "export B='x y'", "env", "npx", "c8", "echo jest", "(cd a; make)", "a > b", "a || b", "$TOOL", "pnpm exec", "tsc"}
	script := rapid.SliceOfN(rapid.SampledFrom(commands), 1, 6)
	rapid.Check(t, func(t *rapid.T) {
		k := withScripts(map[string]any{
			"test":  strings.Join(script.Draw(t, "test"), " && ") + " && jest --updateSnapshot",
			"other": strings.Join(script.Draw(t, "other"), "; "),
		})
		if runners := k.runners(nil); len(runners) != 1 || runners[0].kind != jest || strings.Contains(runners[0].command(".", nil), "update") {
			t.Fatalf("got %+v", runners)
		}
	})
}
