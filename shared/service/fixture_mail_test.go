package service_test

import (
	"os"
	"path/filepath"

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
