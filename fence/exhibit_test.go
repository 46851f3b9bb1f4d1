package fence

import (
	"slices"
	"strings"
	"testing"
)

func TestAWriterMayNameATestAsAnyRunnerDoes(t *testing.T) {
	tests := []knownTest{
		{testID{"calc", "TestAdd"}, "calc/add_test.go"},
		{testID{"calc", "TestAddMany"}, "calc/add_test.go"},
		{testID{".", "tests/test_calc.py::TestSub::test_twice"}, "tests/test_calc.py"},
		{testID{".", "test/mul.test.js > mul > doubles 2.5 (or so)"}, "test/mul.test.js"},
		{testID{".", "com.acme.DivTest#byZero"}, "src/test/java/com/acme/DivTest.java"},
	}
	for name, want := range map[string][]int{
		"TestAdd":                       {0},
		"calc:TestAddMany":              {1},
		"calc.TestAdd/negative_numbers": {0},
		"add_test.go":                   {0, 1},
		"test_twice[2-5]":               {2},
		"mul doubles 2.5 (or so)":       {3},
		"DivTest.byZero()":              {4},
		"TestAd":                        nil,
		"":                              nil,
	} {
		var got []int
		for _, test := range closest(tests, name) {
			got = append(got, slices.Index(tests, test))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q means tests %v, want %v", name, got, want)
		}
	}
}

func TestAnExhibitHoldsItsTestAndNoOther(t *testing.T) {
	for test, parts := range map[string][3]string{
		"TestAdd": {"package calc\n\nfunc TestAddMany(t *testing.T) {}\n\n", "// TestAdd (sums).\nfunc TestAdd(t *testing.T) {\n\tif true {\n\t}\n\n}", "\n\nfunc TestSub(t *testing.T) {}\n"},
		"t.py::TestAdd::test_twice": {"class TestAdd:\n    def test_ok(self):\n        pass\n\n",
			"    @pytest.mark.parametrize('a', [\n        1,\n    ])\n    def test_twice(self, a):\n        assert a", "\n\n    def test_z(self):\n        pass\n"},
		"t.js > add > doubles 2.5 (or so)": {"describe('add', () => {\n  it('is fine', () => {})\n", "  it('doubles 2.5 (or so)', () => {\n    check()\n  })", "\n})\n"},
		"tests::adds":                      {"mod tests {\n", "    #[test]\n    fn adds() {\n        assert!(true);\n    }", "\n}\n"},
		"com.acme.DivTest#byZero":          {"class DivTest {\n", "  @Test\n  void byZero()\n  {\n    fail();\n  }", "\n  @Test void other() {}\n}\n"},
	} {
		for _, ending := range []string{"\n", "\r\n"} {
			line, text, found := excerpt(strings.ReplaceAll(strings.Join(parts[:], ""), "\n", ending), test)
			if !found || text != parts[1] || line != strings.Count(parts[0], "\n")+1 {
				t.Errorf("%s is at line %d:\n%s", test, line, text)
			}
		}
	}
}
