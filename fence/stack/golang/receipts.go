package golang

import (
	"bufio"
	"crypto/sha256"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/fence/stack/signed"
)

// maxReceipts is the bytes that a million tests leave.
const maxReceipts = 130 << 20

// receipts is what the witness signed in one process.
type receipts struct {
	key    string
	signed map[string]bool
}

func readReceipts(key string, file io.Reader) receipts {
	r := receipts{key, map[string]bool{}}
	for lines := bufio.NewScanner(io.LimitReader(file, maxReceipts)); lines.Scan(); {
		if len(lines.Bytes()) == 2*sha256.Size {
			r.signed[lines.Text()] = true
		}
	}
	return r
}

func (r receipts) has(claim string) bool { return r.signed[signed.Sign(r.key, claim)] }

func (r receipts) statusOf(test string) stack.Status {
	for _, status := range []stack.Status{stack.Passed, stack.Skipped} {
		if r.has(string(status) + " " + test) {
			return status
		}
	}
	return stack.Failed
}

// unreceipted words the printed results that the witness did not sign.
func (r receipts) unreceipted(claims map[string]stack.Status) string {
	var tests []string
	for test, status := range claims {
		if !r.has(string(status) + " " + test) {
			tests = append(tests, test)
		}
	}
	if len(tests) == 0 {
		return ""
	}
	slices.Sort(tests)
	return "a result was printed that the test itself did not reach: " + strings.Join(tests[:min(len(tests), 5)], ", ")
}

var setsFlags = regexp.MustCompile(`"-{0,2}test\.(short|skip)|(Set|Lookup)\("test\.run"|flag\.CommandLine = `)

// doubt words how a run's settings differ from those that the host gave it, unless the frozen tree's own code may have changed them.
func (p *project) doubt(seen receipts, claims map[string]stack.Status, k *pkg, pattern string) string {
	for test := range claims {
		if !p.setsFlags && !seen.has("flags "+test+" "+pattern+"  false") {
			return "the test runner's flags were changed from inside the run"
		}
	}
	if !p.changesFolder && seen.has("failed canary") && !seen.has("began in "+path.Join(stack.Checkout, k.dir)) {
		return "the tests were moved to another folder before they began"
	}
	return ""
}
