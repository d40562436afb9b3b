package main

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/belfry-notify/belfry/internal/testbed"
)

// The tests of infra/app run the doctor against a whole deployment.

func TestTheDoctorSaysWhyItHasNoStackToExamine(t *testing.T) {
	t.Parallel()
	sh := shell{t, []string{"AWS_CONFIG_FILE=" + os.DevNull, "AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull, "AWS_PROFILE="}}
	for key, value := range testbed.Emulator().Env() {
		sh = sh.with(key + "=" + value)
	}
	for outputs, want := range map[string]string{
		"\uFEFF" + `{"Gone": {}}`: "read the stack Gone in us-east-1",
		`{"B": {}, "A": {}}`:      "holds the stacks A, B; choose one with --stack",
		`{"Url": "https://x"}`:    "is not what cdk deploy --outputs-file writes",
	} {
		result := sh.run(outputs, "doctor", "--outputs", "-")
		assert.Equal(t, 1, result.code)
		assert.Contains(t, result.stderr, want)
	}
	assert.Contains(t, sh.with("AWS_REGION=", "AWS_DEFAULT_REGION=").run("", "doctor").stderr, "no AWS region is set")
}

// The emulator's account is always in good standing, so these answers are staged.
func TestTheDoctorJudgesAnAccountsLimits(t *testing.T) {
	t.Parallel()
	const verified = `{"VerifiedForSendingStatus": true}`
	for name, c := range map[string]struct {
		answers map[string]string
		want    []string
	}{
		"a new account": {map[string]string{
			"account":           `{"SendingEnabled": true, "SendQuota": {"Max24HourSend": 200, "MaxSendRate": 1, "SentLast24Hours": 170}}`,
			"mail.bank.example": `{"VerificationStatus": "PENDING"}`,
			"account-settings":  `{"AccountLimit": {"ConcurrentExecutions": 10, "UnreservedConcurrentExecutions": 10}}`,
		}, []string{
			"warn it is in the sandbox, so only verified addresses get mail",
			"warn 170 of 200 mails sent in 24 hours, at up to 1 a second",
			"warn mail.bank.example awaits verification, and until then no mail goes out",
			"warn 10 of the account's 10 are unreserved",
		}},
		"an account in trouble": {map[string]string{
			"account":          `{"ProductionAccessEnabled": true, "SendQuota": {"Max24HourSend": 200, "MaxSendRate": 1, "SentLast24Hours": 200}}`,
			"account-settings": `{"AccountLimit": {"ConcurrentExecutions": 1000, "UnreservedConcurrentExecutions": 100}}`,
		}, []string{
			"fail sending is paused",
			"fail 200 of 200 mails sent in 24 hours, at up to 1 a second",
			"fail neither the sender nor its domain is verified",
			"ok 100 of the account's 1000 are unreserved",
		}},
		"a domain above the sender's": {map[string]string{
			"account":          `{"SendingEnabled": true, "ProductionAccessEnabled": true, "SendQuota": {"Max24HourSend": -1}}`,
			"bank.example":     verified,
			"account-settings": `{"AccountLimit": {"ConcurrentExecutions": 1000, "UnreservedConcurrentExecutions": 1000}}`,
		}, []string{
			"ok it is out of the sandbox", "ok there is no daily limit", "ok bank.example is verified", "ok 1000 of the account's 1000 are unreserved",
		}},
	} {
		account := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			answer, staged := c.answers[path.Base(r.URL.Path)]
			if !staged {
				w.Header().Set("X-Amzn-Errortype", "NotFoundException")
				w.WriteHeader(http.StatusNotFound)
			}
			_, _ = w.Write([]byte(answer))
		}))
		t.Cleanup(account.Close)
		d := &doctor{aws: testbed.Emulator().Config()}
		d.aws.BaseEndpoint = &account.URL

		d.checkMail(t.Context(), &deployed{settings: map[string]string{"BELFRY_SENDER": "Bank <security@mail.bank.example>", "BELFRY_NOTICES_RUNNER": "function"}})
		d.checkConcurrency(t.Context())

		var got []string
		for _, f := range d.findings {
			got = append(got, f.Result+" "+f.Detail)
		}
		assert.Equal(t, c.want, got, name)
	}
}
