package hub

import (
	"fmt"
	"net/http"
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
	grant   *grant // set for an installation token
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
	if who == nil || who.grant != nil && !time.Now().Before(who.grant.expires) {
		return nil, errBadCredentials
	}
	return who, nil
}

func (h *Hub) verifyJWT(token string) (*caller, error) {
	claims := jwt.MapClaims{}
	parser := jwt.NewParser(jwt.WithValidMethods([]string{"RS256"}), jwt.WithJSONNumber(), jwt.WithoutClaimsValidation())
	if _, err := parser.ParseWithClaims(token, claims, func(*jwt.Token) (any, error) { return &appKey().PublicKey, nil }); err != nil {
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
	case fmt.Sprint(claims["iss"]) != strconv.FormatInt(h.app.ID, 10):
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
