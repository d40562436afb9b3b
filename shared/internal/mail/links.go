package mail

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"strings"

	"github.com/belfry-notify/belfry/shared/internal/wire"
)

// Links makes and reads unsubscribe links. A link can do nothing but opt its
// reader out, so it never expires.
type Links struct {
	APIURL string
	Key    []byte
}

// URL unsubscribes a reader from a category or, given none, from the digest.
func (l *Links) URL(reader wire.ID, category string) string {
	payload := base64.RawURLEncoding.EncodeToString([]byte(string(reader) + "/" + category))
	return strings.TrimSuffix(l.APIURL, "/") + "/v1/unsubscribe/" + payload + "." + l.sign(payload)
}

// Read returns what a link's token stands for, if it is one of ours.
func (l *Links) Read(token string) (reader wire.ID, category string, ok bool) {
	payload, signature, _ := strings.Cut(token, ".")
	text, err := base64.RawURLEncoding.DecodeString(payload)
	if err != nil || !hmac.Equal([]byte(signature), []byte(l.sign(payload))) {
		return "", "", false
	}
	id, category, ok := strings.Cut(string(text), "/")
	return wire.ID(id), category, ok
}

func (l *Links) sign(payload string) string {
	mac := hmac.New(sha256.New, l.Key)
	mac.Write([]byte("unsubscribe\x00" + payload))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil)[:18])
}
