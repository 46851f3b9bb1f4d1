package pages

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"net/http"
	"time"

	"github.com/fencepost/fencepost/app/gh"
)

const (
	sessionCookie = "fencepost-session"
	// sessionLife is as long as GitHub lets a visitor's token last.
	sessionLife = 8 * time.Hour
)

// session is a visitor who has signed in. The database has their token sealed
// with a key that only their cookie gives, so neither is of use without the other.
type session struct {
	id string
	gh.Visitor
}

func sessionID(secret string) string {
	digest := sha256.Sum256([]byte("id\n" + secret))
	return hex.EncodeToString(digest[:])
}

func sessionSeal(secret string) (cipher.AEAD, error) {
	key := sha256.Sum256([]byte("key\n" + secret))
	block, err := aes.NewCipher(key[:])
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

func (s *server) startSession(v *visit, visitor gh.Visitor) error {
	secret := rand.Text()
	seal, err := sessionSeal(secret)
	if err != nil {
		return err
	}
	plain, err := json.Marshal(visitor)
	if err != nil {
		return err
	}
	if err := s.Store.AddSession(v.context(), sessionID(secret), hex.EncodeToString(seal.Seal(nil, nil, plain, nil)), time.Now().Add(sessionLife)); err != nil {
		return err
	}
	s.setCookie(v, sessionCookie, secret, sessionLife)
	return nil
}

// sessionOf returns gh.ErrSignedOut when the visitor has no session.
func (s *server) sessionOf(v *visit) (session, error) {
	secret := s.cookie(v, sessionCookie)
	found := session{id: sessionID(secret)}
	stored, err := s.Store.Session(v.context(), found.id)
	if err != nil {
		return session{}, err
	}
	seal, err := sessionSeal(secret)
	if err != nil {
		return session{}, err
	}
	sealed, _ := hex.DecodeString(stored)
	plain, err := seal.Open(nil, nil, sealed, nil)
	if err != nil {
		return session{}, gh.ErrSignedOut
	}
	err = json.Unmarshal(plain, &found.Visitor)
	return found, err
}

// cookieName keeps a neighbouring subdomain from planting the cookie, where the browser can.
func (s *server) cookieName(name string) string {
	if s.secure {
		return "__Host-" + name
	}
	return name
}

func (s *server) cookie(v *visit, name string) string {
	cookie, err := v.request.Cookie(s.cookieName(name))
	if err != nil {
		return ""
	}
	return cookie.Value
}

func (s *server) setCookie(v *visit, name, value string, life time.Duration) {
	http.SetCookie(v, &http.Cookie{
		Name: s.cookieName(name), Value: value, Path: "/", MaxAge: int(life.Seconds()),
		Secure: s.secure, HttpOnly: true, SameSite: http.SameSiteLaxMode,
	})
}

func (s *server) dropCookie(v *visit, name string) { s.setCookie(v, name, "", -time.Second) }
