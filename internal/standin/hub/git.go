package hub

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"time"
)

const branchPrefix = "refs/heads/"

// gitEnv keeps the host's git configuration out, and sets what GitHub does.
func (h *Hub) gitEnv() []string {
	settings := [][2]string{
		{"core.hooksPath", h.hooksDir()},
		{"core.fsync", "none"},
		{"gc.auto", "0"},
		{"maintenance.auto", "false"},
		{"receive.autogc", "false"},
		{"receive.fsckObjects", "true"},
		{"receive.hideRefs", "refs/pull"},
		{"http.receivepack", "true"},
		{"uploadpack.allowAnySHA1InWant", "true"},
		{"uploadpack.allowFilter", "true"},
	}
	env := []string{
		"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull,
		"GIT_LITERAL_PATHSPECS=1", fmt.Sprintf("GIT_CONFIG_COUNT=%d", len(settings)),
	}
	for i, s := range settings {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, s[0]), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, s[1]))
	}
	return env
}

// run runs git in the repository and returns its output unchanged.
func (r *Repo) run(input string, args ...string) (string, error) {
	cmd := exec.Command(r.hub.gitPath, args...)
	cmd.Env = append(append(r.hub.gitEnv(), "GIT_DIR="+r.GitDir()), r.extraEnv...)
	cmd.Stdin = strings.NewReader(input)
	var problem bytes.Buffer
	cmd.Stderr = &problem
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s in %s: %w: %s", args[0], r.FullName(), err, bytes.TrimSpace(problem.Bytes()))
	}
	return string(out), nil
}

// git is run without input, and without the newline that ends the output.
func (r *Repo) git(args ...string) (string, error) {
	out, err := r.run("", args...)
	return strings.TrimSuffix(out, "\n"), err
}

var (
	fullSHA  = regexp.MustCompile(`^[0-9a-f]{40}$`)
	shortSHA = regexp.MustCompile(`^[0-9a-f]{7,40}$`)
)

// lookUp is git for a question about one object, whose answer is kept: no object ever changes or goes.
func (r *Repo) lookUp(id string, args ...string) (string, error) {
	question := strings.Join(args, " ")
	if answer, known := r.answers.Load(question); known {
		return answer.(string), nil
	}
	answer, err := r.git(args...)
	if err == nil && fullSHA.MatchString(id) && r.extraEnv == nil {
		r.answers.Store(question, answer)
	}
	return answer, err
}

// resolve finds the commit that a SHA, branch, tag or ref names, or returns "".
// Like GitHub it takes names, and none of git's revision syntax.
func (r *Repo) resolve(name string) string {
	if name == "HEAD" {
		name = r.defaultBranch
	}
	id := cmp.Or(r.refs[name], r.refs["refs/"+name], r.refs[branchPrefix+name], r.refs["refs/tags/"+name])
	if fullSHA.MatchString(name) || id == "" && shortSHA.MatchString(name) {
		id = name
	}
	if id == "" {
		return ""
	}
	sha, _ := r.lookUp(id, "rev-parse", "--verify", "--quiet", id+"^{commit}") // failing means there is none
	return sha
}

// hasObject reports whether id is the full SHA of an object of that kind.
func (r *Repo) hasObject(id, kind string) bool {
	if !fullSHA.MatchString(id) {
		return false
	}
	found, err := r.lookUp(id, "cat-file", "-t", id)
	return err == nil && found == kind
}

// mergeBase is "" for commits with no history in common.
func (r *Repo) mergeBase(a, b string) string {
	sha, _ := r.git("merge-base", a, b) // failing means there is none
	return sha
}

// commitsBetween lists the commits that head has and base lacks, oldest first.
func (r *Repo) commitsBetween(base, head string) ([]string, error) {
	out, err := r.git("rev-list", "--reverse", "--topo-order", base+".."+head)
	return strings.Fields(out), err
}

// fetch copies a commit from another repository of the same network.
func (r *Repo) fetch(from *Repo, sha string) error {
	if from == r {
		return nil
	}
	_, err := r.git("fetch", "--no-tags", "--no-write-fetch-head", from.GitDir(), sha)
	return err
}

// setRef moves a ref, or deletes it if sha is "", with all that follows from a push.
func (r *Repo) setRef(pusher *account, ref, sha string) error {
	return r.setRefBy(pusher, ref, sha, "")
}

// setRefBy is setRef for a kind of activity other than a push.
func (r *Repo) setRefBy(pusher *account, ref, sha, activity string) error {
	args := []string{"update-ref", ref, sha}
	if sha == "" {
		args = []string{"update-ref", "-d", ref}
	}
	if _, err := r.git(args...); err != nil {
		return err
	}
	return r.sync(pusher, activity)
}

// sync reads the refs from disk and brings pull requests into line with them.
func (r *Repo) sync(pusher *account, activity string) error {
	out, err := r.git("for-each-ref", "--format=%(refname) %(objectname)")
	if err != nil {
		return err
	}
	refs := map[string]string{}
	for line := range strings.Lines(out) {
		name, sha, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		refs[name] = sha
	}
	if maps.Equal(refs, r.refs) {
		return nil
	}
	r.noteActivity(pusher, refs, activity)
	r.refs, r.pushed = refs, time.Now()
	for _, repo := range r.hub.repos {
		for _, i := range repo.issues {
			if i.pull != nil && i.isOpen() && (repo == r || i.pull.headRepo == r) {
				if err := i.followBranches(pusher); err != nil {
					return err
				}
			}
		}
	}
	return nil
}
