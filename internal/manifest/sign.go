package manifest

import (
	"bytes"
	"crypto/ed25519"
	"encoding/base64"
	"maps"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/nats-io/nkeys"
)

// MaxBytes bounds a manifest. One of 20,000 files, the most that a delivery holds, has about 10 MB.
const MaxBytes = 64 << 20

// tag keeps a signature over anything else from passing for a manifest's.
const tag = "agentmesh-job-manifest-v1\n"

var signatureEncoding = base64.RawURLEncoding.Strict()

// object is a JSON object as it was written. A signature also covers the members that Manifest lacks.
type object map[string]jsontext.Value

// signedBytes are the tag and the RFC 8785 form of the document without its signature.
func (o object) signedBytes() ([]byte, error) {
	unsigned := maps.Clone(o)
	delete(unsigned, "sig")
	data, err := json.Marshal(unsigned)
	if err != nil {
		return nil, err
	}
	canonical := jsontext.Value(data)
	err = canonical.Canonicalize()
	return append([]byte(tag), canonical...), err
}

// Sign returns m as a file, with its format, agent and signature filled in.
func Sign(m Manifest, key nkeys.KeyPair) (_ []byte, err error) {
	m.Format = Format
	if m.Agent, err = key.PublicKey(); err != nil {
		return nil, err
	}
	draft, err := json.Marshal(m)
	if err != nil {
		return nil, err
	}
	document, _, err := parse(draft)
	if err != nil {
		return nil, err
	}
	signed, err := document.signedBytes()
	if err != nil {
		return nil, err
	}
	signature, err := key.Sign(signed)
	if err != nil {
		return nil, err
	}
	m.Sig = signatureEncoding.EncodeToString(signature)
	file, err := json.Marshal(m, jsontext.WithIndent("  "))
	return append(file, '\n'), err
}

// IsAgent reports whether text is a public key that can sign a manifest.
func IsAgent(text string) bool {
	const encodedLength = 56
	key, err := nkeys.Decode(nkeys.PrefixByteUser, []byte(text))
	return err == nil && len(text) == encodedLength && len(key) == ed25519.PublicKeySize
}

// Verify returns the manifest in file, or a *Refusal. With an agent, no other signer is accepted.
func Verify(file []byte, agent string) (*Manifest, error) {
	document, m, err := parse(bytes.TrimPrefix(file, []byte("\ufeff")))
	if err != nil {
		return nil, err
	}
	signature, err := signatureEncoding.DecodeString(m.Sig)
	if err != nil || len(signature) != ed25519.SignatureSize || signatureEncoding.EncodeToString(signature) != m.Sig {
		return nil, Refuse(Malformed, "`sig` is not 64 bytes in unpadded base64url.")
	}
	if agent != "" && agent != m.Agent {
		return nil, Refuse(AgentMismatch, "Its agent is %s, not %s.", m.Agent, agent)
	}
	signed, err := document.signedBytes()
	if err != nil {
		return nil, err
	}
	if key, err := nkeys.FromPublicKey(m.Agent); err != nil || key.Verify(signed, signature) != nil {
		return nil, Refuse(BadSignature, "The signature is not its agent's over this document: it was changed after it was signed, or another key signed it.")
	}
	return m, nil
}
