package service_test

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jhillyerd/enmime/v2"
	"github.com/stretchr/testify/require"

	"github.com/belfry-notify/belfry/shared/service"
)

func (b *belfry) runNotices() service.Summary {
	b.t.Helper()
	summary, err := b.notices(b.t.Context(), service.Tick{})
	require.NoError(b.t, err)
	return summary
}

// mail parses the pickup directory.
func (b *belfry) mail() (all []*enmime.Envelope) {
	b.t.Helper()
	paths, err := filepath.Glob(filepath.Join(b.pickup, "*.eml"))
	require.NoError(b.t, err)
	for _, path := range paths {
		file, err := os.Open(path)
		require.NoError(b.t, err)
		envelope, err := enmime.ReadEnvelope(file)
		require.NoError(b.t, err)
		require.NoError(b.t, file.Close())
		all = append(all, envelope)
	}
	return all
}

// mailed lists the address of each mail.
func (b *belfry) mailed() (addresses []string) {
	b.t.Helper()
	for _, envelope := range b.mail() {
		to, err := envelope.AddressList("To")
		require.NoError(b.t, err)
		require.Len(b.t, to, 1)
		addresses = append(addresses, to[0].Address)
	}
	return addresses
}

func (b *belfry) runMailer() service.Summary {
	b.t.Helper()
	summary, err := b.mailer(b.t.Context(), service.Tick{})
	require.NoError(b.t, err)
	return summary
}

func (b *belfry) runDigest() {
	b.t.Helper()
	summary, err := b.digest(b.t.Context(), service.Tick{})
	require.NoError(b.t, err)
	require.Zero(b.t, summary.Waiting, b.log.String())
}

// deployEmail is deploy with email on, over SES, and the kinds update, request
// and inside in the category news.
func deployEmail(t *testing.T, settings ...string) *belfry {
	t.Helper()
	b := deploy(t, append([]string{"EMAIL=on", "EMAIL_PAUSED=off", "TRANSPORT=ses", "EMAIL_CONFIGURATION_SET=opt-in"}, settings...)...)
	b.putKind("update", object{"label": "Update", "headline": "{{.text}}", "category": "news", "emailContent": "full"})
	b.putKind("request", object{"label": "Request", "headline": "{{.text}}", "category": "news", "waits": true})
	b.putKind("inside", object{"label": "Inside", "headline": "{{.text}}", "category": "news", "requires": "member"})
	return b
}

// subscriber registers a reader at example.com who wants news in the given mode.
func (b *belfry) subscriber(id, mode string) reader {
	b.t.Helper()
	b.register(id, id+"@example.com")
	r := b.reader(id)
	r.wants(mode)
	return r
}

func (r reader) wants(mode string) {
	r.t.Helper()
	r.prefer(object{"categories": object{"news": mode}})
}

// prefer saves changes on the current version of the reader's preferences.
func (r reader) prefer(changes object) {
	r.t.Helper()
	r.clock.Advance(time.Millisecond)
	edited := decode[object](r.ask("GET /v1/preferences", nil).is(200))
	maps.Copy(edited, changes)
	r.ask("PUT /v1/preferences", edited).is(200)
}

// tick runs the mail schedules as they would follow one another, and returns what was sent.
func (b *belfry) tick() []sesMail {
	b.t.Helper()
	b.runMailer()
	b.runDigest()
	b.runMailer()
	return b.ses.sent()
}

// at moves the clock to a time, and ticks.
func (b *belfry) at(moment string) []sesMail {
	b.t.Helper()
	to, err := time.Parse(time.RFC3339, moment)
	require.NoError(b.t, err)
	b.clock.Advance(to.Sub(b.clock.Now()))
	return b.tick()
}

func (b *belfry) after(d time.Duration) []sesMail {
	b.t.Helper()
	b.clock.Advance(d)
	return b.tick()
}

// fate is the state of an event's mail to a reader, and its reason if it has one.
func (r reader) fate(eventID string) string {
	r.t.Helper()
	m := decode[struct {
		Mail struct{ State, Reason string }
	}](r.producer("GET /v1/events/"+eventID+"/recipients/"+r.id, nil).is(200)).Mail
	return strings.TrimSpace(m.State + " " + m.Reason)
}
