package hub

import (
	"bytes"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"sync"
	"time"
)

// The App's first two keys are made once a process, since that takes longer than most tests.
var firstKey, secondKey = sync.OnceValue(newKey), sync.OnceValue(newKey)

func newKey() *rsa.PrivateKey {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		panic(err) // only an unsupported size fails
	}
	return key
}

func keyPEM(key *rsa.PrivateKey) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})
}

// AddKey gives the App a second private key, beside App.PrivateKey, and returns it as PEM.
func (h *Hub) AddKey() []byte {
	key := secondKey()
	defer h.change()()
	h.keys = append(h.keys, key)
	return keyPEM(key)
}

// DeleteKey deletes one of the App's keys. Installation tokens that it obtained live on.
func (h *Hub) DeleteKey(asPEM []byte) {
	defer h.change()()
	h.keys = filter(h.keys, func(key *rsa.PrivateKey) bool { return !bytes.Equal(keyPEM(key), asPEM) })
}

// SetWebhookSecret changes the secret for the webhooks queued from now on, redeliveries among them.
func (h *Hub) SetWebhookSecret(secret string) {
	defer h.change()()
	h.app.WebhookSecret = secret
}

// ExpireTokens ends every installation token, sooner than its holder was told.
func (h *Hub) ExpireTokens() {
	defer h.change()()
	h.expireTokens()
}

func (h *Hub) expireTokens() {
	for _, c := range h.callers {
		if c.grant != nil {
			c.expires = time.Now()
		}
	}
}
