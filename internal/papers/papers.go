// Package papers makes what travels beside a job's work: its record, the
// writer's account and, for a delivery, the manifest that the host signs. It
// also traces a commit back to such a manifest.
package papers

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/nats-io/nkeys"

	"github.com/fencepost/fencepost/internal/git"
	"github.com/fencepost/fencepost/internal/manifest"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/internal/store"
	"github.com/fencepost/fencepost/templates"
)

// The files in a job's record commit.
const (
	RecordFile   = "record.json"
	AccountFile  = "account.md"
	ManifestFile = "manifest.json"
)

// Offering is the role whose deliveries the host signs.
const Offering = "role-code-writer"

// Options are what a record does not say.
type Options struct {
	// Context names what a job and its revisions belong to, such as an issue's address. It may be empty.
	Context string
	// Unsigned leaves the manifest out, for work that the host judged and did not have written.
	Unsigned bool
}

// Commit returns a commit, with no parent, of an ended job's papers. repo must
// hold the record's commits. Repeating it gives the same files.
func Commit(ctx context.Context, db *store.Store, repo *git.Repo, rec record.Record, opts Options) (string, error) {
	data, err := RecordJSON(rec)
	if err != nil {
		return "", err
	}
	files := map[string][]byte{RecordFile: data, AccountFile: []byte(templates.Account(rec))}
	if rec.Ending != nil && rec.Ending.Delivery != "" && !opts.Unsigned {
		if files[ManifestFile], err = sign(ctx, db, repo, rec, opts, files); err != nil {
			return "", err
		}
	}
	tree, err := repo.WriteTree(ctx, files)
	if err != nil {
		return "", err
	}
	return repo.Commit(ctx, tree, "Record Fencepost job "+rec.Job)
}

// RecordJSON returns record.json.
func RecordJSON(rec record.Record) ([]byte, error) {
	data, err := json.MarshalIndent(rec, "", "  ")
	return append(data, '\n'), err
}

func sign(ctx context.Context, db *store.Store, repo *git.Repo, rec record.Record, opts Options, files map[string][]byte) ([]byte, error) {
	m := manifest.Manifest{TaskID: rec.Job, Offering: Offering, ProducedAt: rec.Ending.At.UTC().Format("2006-01-02T15:04:05.000Z")}
	if opts.Context != "" {
		m.ContextID = &opts.Context
	}
	base, delivery := rec.Start.Base, rec.Ending.Delivery
	tree, err := repo.TreeOf(ctx, delivery)
	if err != nil {
		return nil, err
	}
	if m.Pieces, err = changePieces(ctx, repo, base, cmp.Or(rec.Start.SuiteCommit, base), delivery); err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		blob, err := repo.WriteBlob(ctx, files[name])
		if err != nil {
			return nil, err
		}
		m.Pieces = append(m.Pieces, paperPiece(name, blob, files[name], origin{base, tree}))
	}
	prior, err := priorManifest(ctx, db, rec.Start.Revises)
	if err != nil {
		return nil, err
	}
	m.Follow(prior)
	key, err := hostKey(ctx, db)
	if err != nil {
		return nil, err
	}
	signed, err := manifest.Sign(m, key)
	if err != nil {
		return nil, err
	}
	return db.KeepManifest(ctx, rec.Job, signed)
}

// priorManifest returns the manifest of the newest delivery among a job and those that it follows, or nil.
func priorManifest(ctx context.Context, db *store.Store, job string) (*manifest.Manifest, error) {
	for job != "" {
		file, err := db.Manifest(ctx, job)
		if err != nil {
			return nil, err
		}
		if file != nil {
			return manifest.Verify(file, "")
		}
		rec, err := db.Record(ctx, job)
		if err != nil || rec.Start == nil {
			return nil, err
		}
		job = rec.Start.Revises
	}
	return nil, nil
}

func hostKey(ctx context.Context, db *store.Store) (nkeys.KeyPair, error) {
	candidate, err := nkeys.CreateUser()
	if err != nil {
		return nil, err
	}
	seed, err := candidate.Seed()
	if err != nil {
		return nil, err
	}
	kept, err := db.HostKey(ctx, "manifest", string(seed))
	if err != nil {
		return nil, err
	}
	return nkeys.FromSeed([]byte(kept))
}

// Agent returns the public half of the host's key, which is made on first use.
func Agent(ctx context.Context, db *store.Store) (string, error) {
	key, err := hostKey(ctx, db)
	if err != nil {
		return "", err
	}
	return key.PublicKey()
}
