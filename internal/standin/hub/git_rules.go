package hub

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// push is a request to git-receive-pack.
type push struct {
	moves    []refMove
	sideBand bool
	pack     []byte
}

// readPush leaves the request's body to be read again. What it cannot parse is left for git to refuse.
func readPush(r *http.Request) (p push, err error) {
	data, err := io.ReadAll(r.Body)
	if err != nil {
		return p, err
	}
	r.Body = io.NopCloser(bytes.NewReader(data))
	if r.Header.Get("Content-Encoding") == "gzip" {
		unzipped, err := gzip.NewReader(bytes.NewReader(data))
		if err != nil {
			return p, err
		}
		if data, err = io.ReadAll(io.LimitReader(unzipped, maxGitBody)); err != nil {
			return p, err
		}
	}
	for len(data) >= 4 {
		size, _ := strconv.ParseUint(string(data[:4]), 16, 16)
		if size < 4 || int(size) > len(data) {
			p.pack = data[4:]
			break
		}
		command, capabilities, _ := strings.Cut(string(data[4:size]), "\x00")
		data = data[size:]
		p.sideBand = p.sideBand || strings.Contains(capabilities, "side-band")
		if f := strings.Fields(command); len(f) == 3 && fullSHA.MatchString(f[0]) && fullSHA.MatchString(f[1]) {
			p.moves = append(p.moves, refMove{before: strings.TrimPrefix(f[0], noCommit), after: strings.TrimPrefix(f[1], noCommit), ref: f[2]})
		}
	}
	return p, nil
}

// declinePush answers a push that breaks a rule, and reports whether it did. No ref of such a push moves,
// and none of its objects is kept. A hook could not do this, as git words a hook's refusal itself.
func (r *Repo) declinePush(w http.ResponseWriter, request *http.Request, who *account) (bool, error) {
	if len(r.rulesets)+len(r.protected) == 0 {
		return false, nil
	}
	p, err := readPush(request)
	if err != nil || !slices.ContainsFunc(p.moves, func(move refMove) bool { return r.rulesFor(who, move.ref) != nil }) {
		return false, err
	}
	explanation, err := r.explainViolations(p, who)
	if err != nil || explanation == "" {
		return false, err
	}
	packet := func(text string) string { return fmt.Sprintf("%04x%s", len(text)+4, text) }
	report := packet("unpack ok\n")
	for _, move := range p.moves {
		report += packet("ng " + move.ref + " push declined due to repository rule violations\n")
	}
	report += "0000"
	w.Header().Set("Content-Type", "application/x-git-receive-pack-result")
	if p.sideBand {
		var bands strings.Builder
		for line := range strings.Lines(explanation) {
			bands.WriteString(packet("\x02" + line))
		}
		report = bands.String() + packet("\x01"+report) + "0000"
	}
	_, err = io.WriteString(w, report)
	return true, err
}

func (r *Repo) explainViolations(p push, who *account) (string, error) {
	quarantine, err := os.MkdirTemp(r.hub.options.Dir, "incoming")
	if err != nil {
		return "", err
	}
	r.extraEnv = []string{"GIT_OBJECT_DIRECTORY=" + quarantine, "GIT_ALTERNATE_OBJECT_DIRECTORIES=" + filepath.Join(r.GitDir(), "objects")}
	defer func() {
		r.extraEnv = nil
		_ = os.RemoveAll(quarantine) // the caller of Start removes what is left
	}()
	if len(p.pack) > 0 {
		if _, err := r.run(string(p.pack), "unpack-objects", "-q"); err != nil {
			return "", err
		}
	}
	var text strings.Builder
	for _, move := range p.moves {
		found, err := r.violations(who, move)
		if err != nil {
			return "", err
		}
		if len(found) > 0 {
			fmt.Fprintf(&text, "error: GH013: Repository rule violations found for %s.\nReview all repository rules at %s/rules?ref=%s\n\n- %s\n\n",
				move.ref, r.htmlURL(), url.QueryEscape(move.ref), strings.Join(found, "\n\n- "))
		}
	}
	return text.String(), nil
}
