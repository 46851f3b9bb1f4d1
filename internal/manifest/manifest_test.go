package manifest_test

import (
	"crypto/ed25519"
	"encoding/base64"
	"encoding/json"
	"errors"
	"flag"
	"strings"
	"testing"

	"github.com/nats-io/nkeys"
	"pgregory.net/rapid"

	"github.com/fencepost/fencepost/internal/manifest"
)

func init() {
	_ = flag.Set("rapid.seed", "1") // the command line can still choose another
}

func keyOf(t testing.TB, fill string) (key nkeys.KeyPair, agent string) {
	key, err := nkeys.FromRawSeed(nkeys.PrefixByteUser, []byte(strings.Repeat(fill, ed25519.SeedSize)))
	if err == nil {
		agent, err = key.PublicKey()
	}
	if err != nil {
		t.Fatal(err)
	}
	return key, agent
}

func piece(name, content string) manifest.Piece {
	return manifest.Piece{Name: name, Step: "write", MediaType: "text/plain", Ref: "ref", Size: int64(len(content)), Digest: manifest.Digest([]byte(content))}
}

func delivery(task string, prior *manifest.Manifest, pieces ...manifest.Piece) manifest.Manifest {
	m := manifest.Manifest{TaskID: task, Offering: "role-code-writer", ProducedAt: "2027-01-02T03:04:05.000Z", Pieces: pieces}
	m.Follow(prior)
	return m
}

func reasonOf(file, agent string) manifest.Reason {
	_, err := manifest.Verify([]byte(file), agent)
	if refusal, ok := errors.AsType[*manifest.Refusal](err); ok {
		return refusal.Reason
	} else if err != nil {
		return manifest.Reason(err.Error())
	}
	return ""
}

// The signed bytes are spelled out here from the specification, so that Sign and Verify cannot be wrong together.
func TestAnotherSignersManifest(t *testing.T) {
	_, agent := keyOf(t, "a")
	_, other := keyOf(t, "b")
	digest := manifest.Digest(nil)
	canonical := `{"agent":"` + agent + `","context_id":null,"extra":{"😀":1e+21,"ﬁ":0.5},"format":"job-manifest-v1","job":"one","offering":"é<\n",` +
		`"pieces":[{"digest":"` + digest + `","media_type":"text/plain","name":"a","path":"src/a","ref":"r","reused":false,"size":100,"step":"s"}],` +
		`"produced_at":"2027-01-02T03:04:05Z","reused":{"of":1,"pieces":0},"revises":null,"task_id":"one","version":1}`
	signature := ed25519.Sign(ed25519.NewKeyFromSeed([]byte(strings.Repeat("a", ed25519.SeedSize))), []byte("agentmesh-job-manifest-v1\n"+canonical))
	sig := base64.RawURLEncoding.EncodeToString(signature)
	written := `{"sig":"` + sig + `",` + canonical[1:]

	for _, c := range []struct {
		name, old, new string
		want           manifest.Reason
	}{
		{name: "as signed"},
		{"a byte order mark and CRLF", `{"sig"`, "\ufeff{\r\n\"sig\"", ""},
		{"other spellings", `"é<\n"`, `"\u00e9\u003c\u000a"`, ""},
		{"a number with an exponent", `"size":100`, `"size":1.0e2`, ""},
		{"another size", `"size":100`, `"size":101`, manifest.BadSignature},
		{"an unknown member changed", `0.5`, `0.6`, manifest.BadSignature},
		{"a member in capitals", `"job":`, `"Agent":"` + other + `","job":`, manifest.BadSignature},
		{"another agent", agent, other, manifest.BadSignature},
		{"another format", `-v1","job":"one"`, `-v2","job":7`, manifest.WrongFormat},
		{"no format", `"format":"job-manifest-v1",`, ``, manifest.WrongFormat},
		{"a member twice", `"job":`, `"job":"two","job":`, manifest.Malformed},
		{"more after it", `"version":1}`, `"version":1}{}`, manifest.Malformed},
		{"a list", written, `[]`, manifest.Malformed},
		{"null", written, `null`, manifest.Malformed},
		{"nothing", written, ``, manifest.Malformed},
		{"deep nesting", `0.5`, strings.Repeat("[", 20_000), manifest.Malformed},
		{"bytes that are no text", `é`, "\xff", manifest.Malformed},
		{"a padded signature", sig, sig + "==", manifest.Malformed},
		{"a signature over two lines", sig, sig[:8] + `\n` + sig[8:], manifest.Malformed},
		{"no signature", `"sig":"` + sig + `",`, ``, manifest.Malformed},
		{"a key with a wrong checksum", agent, agent[:10] + "AAAA" + agent[14:], manifest.Malformed},
		{"no context", `"context_id":null,`, ``, manifest.Malformed},
		{"a first version that revises", `"revises":null`, `"revises":"zero"`, manifest.Malformed},
		{"a first version of another job", `"job":"one"`, `"job":"zero"`, manifest.Malformed},
		{"a revision of nothing", `"version":1`, `"version":2`, manifest.Malformed},
		{"a local time", `05Z`, `05+01:00`, manifest.Malformed},
		{"a digest in capitals", digest, "sha256:" + strings.ToUpper(digest[7:]), manifest.Malformed},
		{"a path that climbs", `src/a`, `src/../../a`, manifest.Malformed},
		{"an absolute path", `src/a`, `/a`, manifest.Malformed},
		{"no size", `"size":100,`, ``, manifest.Malformed},
		{"half a byte", `"size":100`, `"size":0.5`, manifest.Malformed},
		{"a null piece", `"pieces":[`, `"pieces":[null,`, manifest.Malformed},
		{"a wrong count", `"pieces":0`, `"pieces":1`, manifest.Malformed},
	} {
		if !strings.Contains(written, c.old) {
			t.Fatalf("%s changes nothing", c.name)
		}
		if got := reasonOf(strings.Replace(written, c.old, c.new, 1), ""); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
	if own, others := reasonOf(written, agent), reasonOf(written, other); own != "" || others != manifest.AgentMismatch {
		t.Errorf("its own agent gave %q, and another %q", own, others)
	}
}

func TestRevisionsCountReuse(t *testing.T) {
	first := delivery("one", nil, piece("same", "1"), piece("edited", "1"), piece("moved", "1"), piece("restepped", "1"))
	moved, restepped := piece("moved", "1"), piece("restepped", "1")
	moved.Ref, restepped.Step = "elsewhere", "suite"
	second := delivery("two", &first, piece("same", "1"), piece("edited", "2"), moved, restepped, piece("new", "1"))
	third := delivery("three", &second, second.Pieces[1])
	if second.Reused != (manifest.Reuse{Pieces: 1, Of: 5}) || !second.Pieces[0].Reused {
		t.Errorf("the second reuses %+v", second.Reused)
	}
	if third.Job != "one" || *third.Revises != "two" || third.Version != 3 || third.Reused.Pieces != 1 {
		t.Errorf("the third is %+v", third)
	}
	key, _ := keyOf(t, "a")
	if _, err := manifest.Sign(delivery("one", nil, piece("twice", "1"), piece("twice", "2")), key); err == nil {
		t.Error("two pieces of one name and step were signed")
	}
}

func TestOnlyWhatWasSignedVerifies(t *testing.T) {
	key, agent := keyOf(t, "a")
	rapid.Check(t, func(t *rapid.T) {
		var pieces []manifest.Piece
		for _, name := range rapid.SliceOfNDistinct(rapid.StringN(1, 12, -1), 1, 3, rapid.ID).Draw(t, "names") {
			pieces = append(pieces, piece(name, rapid.String().Draw(t, "content")))
		}
		file, err := manifest.Sign(delivery("one", nil, pieces...), key)
		if err != nil {
			t.Fatal(err)
		}
		// Another library's order, spacing and escapes change nothing.
		respelled := respell(file)
		if got := reasonOf(respelled, agent); got != "" {
			t.Fatalf("%s: %s", got, respelled)
		}
		file[rapid.IntRange(0, len(file)-1).Draw(t, "at")] = rapid.Byte().Draw(t, "byte")
		if reasonOf(string(file), agent) == "" && respell(file) != respelled {
			t.Fatalf("a changed document verifies: %s", file)
		}
	})
}

func respell(file []byte) string {
	var document any
	if json.Unmarshal(file, &document) != nil {
		return ""
	}
	respelled, _ := json.Marshal(document)
	return string(respelled)
}
