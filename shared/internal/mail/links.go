package mail

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"strings"

	"github.com/belfry-notify/belfry/shared/internal/keyring"
	"github.com/belfry-notify/belfry/shared/internal/wire"
)

// Links makes and reads unsubscribe links. A link can do nothing but opt its
// reader out, so it lasts as long as its key.
type Links struct {
	APIURL string
	Key    *keyring.Ring
}

// URL unsubscribes a reader from a category or, given none, from the digest.
func (l *Links) URL(ctx context.Context, reader wire.ID, category string) string {
	payload := base64.RawURLEncoding.EncodeToString([]byte(string(reader) + "/" + category))
	return strings.TrimSuffix(l.APIURL, "/") + "/v1/unsubscribe/" + payload + "." + sign(l.Key.Current(ctx), payload)
}

// Read returns what a link's token stands for, if it is one of ours.
func (l *Links) Read(ctx context.Context, token string) (reader wire.ID, category string, ok bool) {
	payload, signature, _ := strings.Cut(token, ".")
	text, err := base64.RawURLEncoding.DecodeString(payload)
	if err != nil || !l.Key.Accepts(ctx, func(key string) bool { return hmac.Equal([]byte(signature), []byte(sign(key, payload))) }) {
		return "", "", false
	}
	id, category, ok := strings.Cut(string(text), "/")
	return wire.ID(id), category, ok
}

func sign(key, payload string) string {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte("unsubscribe\x00" + payload))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil)[:18])
}
