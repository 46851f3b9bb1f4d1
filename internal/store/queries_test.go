package store

import (
	"errors"
	"path/filepath"
	"testing"
	"time"

	"github.com/fencepost/fencepost/internal/record"
)

func idsOf(jobs []IssueJob, err error) (ids []string, _ error) {
	for _, job := range jobs {
		ids = append(ids, job.ID)
	}
	return ids, err
}

// The App's tests run on SQLite, so this is where PostgreSQL meets what heads and pages ask of it.
func TestHeadsAndPagesAreKeptAndRestored(t *testing.T) {
	onBoth(t, func(t *testing.T, database string) {
		const repository = 1 << 40
		s, ctx, body := openAt(t, database), t.Context(), []byte(`{"text":"\u0000"}`)
		writer := IssueJob{ID: "writer", Delivery: "guid", Repository: repository, Issue: 7, Pull: 8, Terms: []byte(`{}`), Progress: []byte(`{}`)}
		standing := func(pull int, body []byte) Standing {
			return Standing{Repository: repository, Commit: "abc", Pull: pull, Body: body}
		}
		want(t, false)(s.HasJudged(ctx, repository))
		must(t, errors.Join(
			s.Admit(ctx, writer), s.Update(ctx, writer),
			s.Append(ctx, "writer", record.Event{Ending: &record.Ending{Outcome: record.Ceiling, Spend: record.Spend{Cost: 2}}}),
			s.AddNote(ctx, repository, 8, "z", body), s.AddNote(ctx, repository, 8, "a", []byte("2")), s.AddNote(ctx, repository, 8, "z", []byte("3")),
			s.SetStanding(ctx, standing(8, []byte("1")), &IssueJob{ID: "judge", Repository: repository, Issue: 8, Terms: []byte(`{}`)}),
			s.SetStanding(ctx, standing(8, body), nil), s.SetStanding(ctx, standing(9, body), nil), s.SetStanding(ctx, standing(9, nil), nil),
			s.RewriteTerms(ctx, repository, func([]byte) ([]byte, error) { return body, nil }),
			s.AddSession(ctx, "old", "x", time.Unix(1, 0)), s.AddSession(ctx, "new", "sealed", time.Now().Add(time.Hour)),
			only(s.HostKey(ctx, "key", "first")), only(s.KeepManifest(ctx, "writer", body)),
		))
		backup := filepath.Join(t.TempDir(), "backup.db")
		must(t, only(s.Backup(ctx, backup)))
		restored := openAt(t, postgresServer.NewDatabase(t))
		must(t, only(restored.Restore(ctx, backup)))

		for _, s := range []*Store{s, restored} {
			want(t, true)(s.HasJudged(ctx, repository))
			want(t, [][]byte{body, []byte("2")})(s.Notes(ctx, repository, 8))
			want(t, [][]byte{body})(s.Standings(ctx, repository, "abc"))
			want(t, []string{"writer"})(idsOf(s.JobsOfPull(ctx, repository, 8)))
			want(t, []string{"writer"})(idsOf(s.JobsOn(ctx, repository, 8)))
			want(t, "first")(s.HostKey(ctx, "key", "second"))
			want(t, body)(s.Manifest(ctx, "writer"))
			want(t, "")(s.Session(ctx, "old"))
			want(t, "sealed")(s.Session(ctx, "new"))
			must(t, s.EndSession(ctx, "new"))
			want(t, "")(s.Session(ctx, "new"))

			glance, err := s.Glance(ctx, "writer")
			if err != nil || !glance.Signed || glance.Events != 1 || glance.Spend.Cost != 2 || string(glance.Terms) != string(body) {
				t.Fatalf("got %+v, %v", glance, err)
			}
			page, err := s.Glances(ctx, []int64{1, repository}, Cursor{}, 1)
			if err != nil || len(page) != 1 || page[0].ID != "judge" {
				t.Fatalf("got %+v, %v", page, err)
			}
			want(t, []Glance{*glance})(s.Glances(ctx, []int64{repository}, Cursor{page[0].AdmittedAt, page[0].ID}, 9))
		}
	})
}
