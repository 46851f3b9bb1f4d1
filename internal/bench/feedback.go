package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// stubbornWriter hands in the wrong delivery twice and then the right one, and gives as its summary when its turn began and ended.
// Like a model, it takes longer over a turn than the host does over a verdict.
const stubbornWriter = `began=$(date +%s.%N)
case $FENCEPOST_ROUND in 3) tag=` + right + `;; *) tag=` + wrong + `;; esac
tar -xf "$0/$tag.tar" && echo "$FENCEPOST_ROUND" >round.txt
[ "$FENCEPOST_ROUND" = 1 ] || sleep "$1"
printf '{"event":"commit_ready","summary":"%s %s"}' "$began" "$(date +%s.%N)" >"$FENCEPOST_REPLY"`

// measureFeedback times, in a job, from the end of a turn that still fails to the start of the next.
func (w workload) measureFeedback(ctx context.Context, b *bench) ([]row, error) {
	s, err := b.site(ctx, w)
	if err != nil {
		return nil, err
	}
	bare, err := s.bare(ctx, wrong)
	if err != nil {
		return nil, err
	}
	turns, err := s.stubbornJob(ctx, 2*bare)
	if err != nil {
		return nil, err
	}
	var rows []row
	for i, what := range []string{"a first round that fails, to the writer's feedback", "a later round that still fails"} {
		waited := turns[i+1].began - turns[i].ended
		rows = append(rows, row{what: what, ours: seconds(waited), theirs: "bare suite " + seconds(bare), figure: waited / bare, unit: "× the time", target: atMost(0.5)})
	}
	return rows, nil
}

type turnTimes struct{ began, ended float64 }

func (s *site) stubbornJob(ctx context.Context, thinking float64) (turns []turnTimes, err error) {
	work := s.path("writer")
	settings, _ := json.Marshal(map[string]any{"reviewer": "none", "holders": map[string]any{"default": map[string]any{
		"harness": "command", "mounts": []string{work}, "command": []string{"sh", "-c", stubbornWriter, work, strconv.FormatFloat(thinking, 'f', 1, 64)},
	}}})
	err = errors.Join(
		copyFolder(ctx, s.path(warm, ownCache), s.path(ownCache)),
		writeFiles(work, map[string]string{"config.yaml": string(settings), "statement.md": "# Write the stubs\n"}))
	user := shell{dir: s.path(repository), env: []string{"FENCEPOST_HOME=" + s.path(ownCache)}}
	for _, tag := range []string{wrong, right} {
		_, failure := user.run(ctx, "sh", "-c", `git archive -o "$0/$1.tar" "$1" $(git diff --name-only `+base+` "$1")`, work, tag)
		err = errors.Join(err, failure)
	}
	if err != nil {
		return nil, err
	}
	output, err := user.run(ctx, s.bench.fencepost, "run", "--json", "--config", work+"/config.yaml", "--statement", work+"/statement.md")
	var job struct {
		Rounds []struct {
			Outcome string
			Account struct{ Summary string }
		}
	}
	if err = errors.Join(err, json.Unmarshal([]byte(output), &job)); err != nil {
		return nil, err
	}
	var outcomes []string
	for _, round := range job.Rounds {
		var t turnTimes
		if _, err := fmt.Sscan(round.Account.Summary, &t.began, &t.ended); err != nil {
			return nil, err
		}
		turns, outcomes = append(turns, t), append(outcomes, round.Outcome)
	}
	if strings.Join(outcomes, " ") != "failed failed done" {
		return nil, fmt.Errorf("the rounds ended %v", outcomes)
	}
	return turns, nil
}
