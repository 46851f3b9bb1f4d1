package store

import (
	"encoding/json"
	"testing"

	"github.com/fencepost/fencepost/internal/record"
)

func TestADatabaseOfSchema6OpensWhole(t *testing.T) {
	onBoth(t, func(t *testing.T, database string) {
		old, ctx := openAt(t, database), t.Context()
		must(t, old.exec(ctx, `ALTER TABLE events DROP COLUMN bulk`))
		must(t, old.exec(ctx, `DELETE FROM goose_db_version WHERE version_id > 6`))
		must(t, old.CreateJob(ctx, "job"))
		whole, said := record.New("job"), []record.Entry{{Kind: record.ModelEntry, Text: "said"}}
		for position, event := range []record.Event{
			{Round: &record.Round{Number: 1, Patch: "+old", Transcript: said}},
			{Review: &record.Review{Round: 1, Transcript: said}},
		} {
			body, err := json.Marshal(event)
			must(t, err)
			must(t, old.exec(ctx, `INSERT INTO events (job, position, body) VALUES ('job', $1, $2)`, position, string(body)))
			whole.Apply(event)
		}
		must(t, old.Close())

		s, next := openAt(t, database), record.Event{Round: &record.Round{Number: 2, Patch: "+new", Transcript: said}}
		must(t, s.Append(ctx, "job", next))
		whole.Apply(next)
		want(t, whole)(s.Record(ctx, "job"))
	})
}
