package bank

import (
	"context"
	"net/http"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

const (
	sessionCookie = "bank_session"
	sessionTerm   = 12 * time.Hour
	elevationTerm = 5 * time.Minute
)

// session is the content of the signed cookie. Its subject is a customer's ID.
type session struct {
	jwt.RegisteredClaims
	// ElevatedUntil is when, in epoch seconds, the last PIN entered stops counting.
	ElevatedUntil int64 `json:"elevatedUntil,omitempty"`
}

type sessionKey struct{}

func sessionOf(ctx context.Context) session {
	s, _ := ctx.Value(sessionKey{}).(session)
	return s
}

func (s session) customer() customer {
	c, _ := customerByID(s.Subject)
	return c
}

func (b *bank) readSession(r *http.Request) (s session, valid bool) {
	cookie, err := r.Cookie(sessionCookie)
	if err == nil {
		_, err = jwt.ParseWithClaims(cookie.Value, &s, func(*jwt.Token) (any, error) { return b.secret("sessions"), nil },
			jwt.WithValidMethods([]string{"HS256"}), jwt.WithExpirationRequired(), jwt.WithTimeFunc(b.Now))
	}
	return s, err == nil
}

func (b *bank) authenticate(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s, valid := b.readSession(r)
		if !valid {
			b.refuse(w, r, errSignedOut)
			return
		}
		next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), sessionKey{}, s)))
	})
}

// signIn takes the visitor's word for who they are. It stands where a real bank
// has its login.
func (b *bank) signIn(w http.ResponseWriter, r *http.Request) (any, error) {
	var in struct {
		CustomerID string `json:"customerId"`
	}
	if err := readJSON(r, &in); err != nil {
		return nil, err
	}
	c, found := customerByID(in.CustomerID)
	if !found {
		return nil, invalid("customerId names no customer.")
	}
	claims := jwt.RegisteredClaims{Subject: c.ID, ExpiresAt: jwt.NewNumericDate(b.Now().Add(sessionTerm))}
	return c, b.saveSession(w, session{RegisteredClaims: claims})
}

func (b *bank) elevate(w http.ResponseWriter, r *http.Request) (any, error) {
	var in struct {
		PIN string `json:"pin"`
	}
	if err := readJSON(r, &in); err != nil {
		return nil, err
	}
	s := sessionOf(r.Context())
	if _, err := b.verifyPIN(r.Context(), s.customer(), in.PIN); err != nil {
		return nil, err
	}
	s.ElevatedUntil = b.Now().Add(elevationTerm).Unix()
	return struct{}{}, b.saveSession(w, s)
}

func (b *bank) requireElevation(w http.ResponseWriter, s session) error {
	if b.Now().Unix() < s.ElevatedUntil {
		return nil
	}
	w.Header().Set("X-Auth-Level-Required", "2")
	return errStepUp
}

func (b *bank) saveSession(w http.ResponseWriter, s session) error {
	token, err := jwt.NewWithClaims(jwt.SigningMethodHS256, s).SignedString(b.secret("sessions"))
	if err == nil {
		http.SetCookie(w, &http.Cookie{Name: sessionCookie, Value: token, Path: "/bank/", HttpOnly: true, SameSite: http.SameSiteStrictMode})
	}
	return err
}
