package hub

import (
	"crypto/rsa"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v4"
)

const maxJWTLife = 10 * time.Minute

var errJWT = refuse(http.StatusUnauthorized, "A JSON web token could not be decoded")

// caller is who a request comes from: nobody, a person, the App or an installation.
type caller struct {
	account *account // nil for nobody
	isJWT   bool
	grant   *grant    // set for an installation token
	viaApp  bool      // a person's token that the App holds, which reaches only what both can
	expires time.Time // zero for never
}

func (c *caller) login() string {
	if c.account == nil {
		return ""
	}
	return c.account.login
}

func (h *Hub) authenticate(r *http.Request) (*caller, error) {
	header := r.Header.Get("Authorization")
	if header == "" {
		return &caller{}, nil
	}
	scheme, token, _ := strings.Cut(header, " ")
	switch strings.ToLower(scheme) {
	case "bearer":
		if strings.Count(token, ".") == 2 {
			return h.verifyJWT(token)
		}
	case "basic":
		user, password, _ := r.BasicAuth()
		if token = password; token == "" {
			token = user
		}
	case "token":
	default:
		return nil, errBadCredentials
	}
	who := h.callers[token]
	switch {
	case who == nil || !who.expires.IsZero() && !time.Now().Before(who.expires):
		return nil, errBadCredentials
	case who.grant != nil && who.grant.installation.suspendedBy != nil:
		return nil, errSuspended
	}
	return who, nil
}

func (h *Hub) verifyJWT(token string) (*caller, error) {
	claims := jwt.MapClaims{}
	parser := jwt.NewParser(jwt.WithValidMethods([]string{"RS256"}), jwt.WithJSONNumber(), jwt.WithoutClaimsValidation())
	if !slices.ContainsFunc(h.keys, func(key *rsa.PrivateKey) bool {
		_, err := parser.ParseWithClaims(token, claims, func(*jwt.Token) (any, error) { return &key.PublicKey, nil })
		return err == nil
	}) {
		return nil, errJWT
	}
	seconds := func(claim string) (time.Time, bool) {
		n, err := strconv.ParseInt(fmt.Sprint(claims[claim]), 10, 64)
		return time.Unix(n, 0), err == nil
	}
	issued, hasIssued := seconds("iat")
	expires, hasExpiry := seconds("exp")
	var problem string
	switch now := time.Now(); {
	case fmt.Sprint(claims["iss"]) != strconv.FormatInt(h.app.ID, 10) && claims["iss"] != h.app.ClientID:
		problem = "'Issuer' claim ('iss') must be the App's ID"
	case !hasIssued || issued.After(now):
		problem = "'Issued at' claim ('iat') must be an Integer representing the time that the assertion was issued"
	case !hasExpiry || !expires.After(now):
		problem = "'Expiration time' claim ('exp') must be a numeric value representing the future time at which the assertion expires"
	case expires.After(now.Add(maxJWTLife)):
		problem = "'Expiration time' claim ('exp') is too far in the future"
	default:
		return &caller{account: h.bot, isJWT: true}, nil
	}
	return nil, refuse(http.StatusUnauthorized, "%s", problem)
}
