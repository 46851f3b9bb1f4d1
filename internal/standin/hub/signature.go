package hub

import (
	"crypto/ed25519"
	"crypto/sha512"
	"encoding/binary"
	"encoding/pem"
	"slices"
)

// signature is what makes a commit verified.
type signature struct{ armored, payload string }

// sign makes an SSH signature, as git does. Each has a key of its own, so that
// writing the same commit twice gives two commits, as it does on GitHub.
func sign(payload string) *signature {
	public, private, _ := ed25519.GenerateKey(nil) // the system's random source does not fail
	fields := func(values ...string) (data []byte) {
		for _, value := range values {
			data = append(binary.BigEndian.AppendUint32(data, uint32(len(value))), value...)
		}
		return data
	}
	const magic, algorithm = "SSHSIG", "ssh-ed25519"
	scope, digest := fields("git", "", "sha512"), sha512.Sum512([]byte(payload))
	signed := ed25519.Sign(private, slices.Concat([]byte(magic), scope, fields(string(digest[:]))))
	blob := slices.Concat([]byte(magic+"\x00\x00\x00\x01"), fields(string(fields(algorithm, string(public)))),
		scope, fields(string(fields(algorithm, string(signed)))))
	return &signature{armored: string(pem.EncodeToMemory(&pem.Block{Type: "SSH SIGNATURE", Bytes: blob})), payload: payload}
}

// Verified reports whether GitHub would show a commit as verified.
func (r *Repo) Verified(sha string) bool {
	defer r.hub.read()()
	return r.hub.signatures[sha] != nil
}
