package idempotency

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzParseKey(f *testing.F) {
	for _, header := range []string{"", " \t", "key", ` "a \"b\" \\" `, `"`, `""`, `" "`, `"a\b"`, "a\n", "é", strings.Repeat("k", 255), strings.Repeat("k", 256)} {
		f.Add(header, "ada")
	}
	f.Fuzz(func(t *testing.T, header, caller string) {
		parse := func(caller, header string) (Key, error) { return ParseKey(caller, "POST", "/pay", header) }
		bare := strings.Trim(header, " \t")
		fits := len(bare) <= 255 && !strings.ContainsFunc(bare, func(r rune) bool { return r < ' ' || r > '~' })
		key, err := parse(caller, header)
		switch {
		case bare == "":
			require.ErrorIs(t, err, ErrKeyMissing)
			return
		case err != nil:
			require.ErrorIs(t, err, ErrKeyInvalid)
			require.True(t, !fits || bare == `""`, "a good key was refused")
			return
		case bare[0] != '"':
			require.True(t, fits)
			require.Equal(t, bare, key.value)
		}

		again, err := parse(caller, `"`+strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(key.value)+`"`)
		require.NoError(t, err)
		require.Equal(t, key, again, "quoting makes no other key")
		other, err := parse(caller+"\x00", header)
		require.NoError(t, err)
		require.NotEqual(t, key.item(), other.item(), "callers share no key")
	})
}
