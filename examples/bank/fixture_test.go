package bank_test

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/stretchr/testify/require"

	"github.com/belfry-notify/belfry/examples/bank"
	"github.com/belfry-notify/belfry/internal/testbed"
	"github.com/belfry-notify/belfry/localstack/faults"
	"github.com/belfry-notify/belfry/shared/schema"
)

const (
	goodPIN     = "246810"
	wrongPIN    = "111111"
	theosNumber = "4010559046"
	inesNumber  = "4010873512"
)

func TestMain(m *testing.M) { testbed.Main(m) }

type fields = map[string]any

type fixture struct {
	t       *testing.T
	config  bank.Config
	handler http.Handler
	clock   testbed.Clock
	log     testbed.Log
	faults  *faults.Injector
	direct  *dynamodb.Client // Not subject to faults.
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	f := &fixture{t: t}
	f.direct, _ = testbed.Client()
	f.config = bank.Config{
		Table: "bank-" + rand.Text(), IntakeTable: testbed.Table(t, schema.Intake()), SecretKey: rand.Text(),
		Now: f.clock.Now, Logger: f.log.Logger(),
	}
	f.config.DynamoDB, f.faults = testbed.Client()
	f.start()
	return f
}

func (f *fixture) start() {
	f.t.Helper()
	var err error
	f.handler, err = bank.New(f.t.Context(), f.config)
	require.NoError(f.t, err)
}

// scan returns the items of a table whose pk, and sk, start as given.
func (f *fixture) scan(table, pk, sk string) (found []fields) {
	f.t.Helper()
	for pages := dynamodb.NewScanPaginator(f.direct, &dynamodb.ScanInput{TableName: &table}); pages.HasMorePages(); {
		page, err := pages.NextPage(f.t.Context())
		require.NoError(f.t, err)
		var items []fields
		require.NoError(f.t, attributevalue.UnmarshalListOfMaps(page.Items, &items))
		for _, item := range items {
			if strings.HasPrefix(text(item["pk"]), pk) && strings.HasPrefix(text(item["sk"]), sk) {
				found = append(found, item)
			}
		}
	}
	return found
}

func text(value any) string {
	s, _ := value.(string)
	return s
}

func cents(value any) int {
	n, _ := value.(float64)
	return int(n)
}

type visitor struct {
	*fixture
	token             string
	everyday, savings string
}

func (f *fixture) signIn(name string) *visitor {
	f.t.Helper()
	v := &visitor{fixture: f}
	v.ok(v.post("/session", fields{"customerId": "bank-" + name}))
	accounts := v.accounts()
	v.everyday, v.savings = text(accounts[0]["id"]), text(accounts[1]["id"])
	return v
}

func (f *fixture) withPIN(name string) *visitor {
	f.t.Helper()
	v := f.signIn(name)
	v.ok(v.post("/pin", fields{"pin": goodPIN}))
	return v
}

type answer struct {
	*httptest.ResponseRecorder
	fields fields
}

// code is the error code, or "OK".
func (a answer) code() string {
	if a.Code == http.StatusOK {
		return "OK"
	}
	return cmp.Or(text(a.fields["errorCode"]), http.StatusText(a.Code))
}

func (a answer) list(name string) (items []fields) {
	for _, item := range a.fields[name].([]any) {
		items = append(items, item.(fields))
	}
	return items
}

// do makes a request under a new key, with further headers given as name, value.
func (v *visitor) do(method, path, body string, headers ...string) answer {
	r := httptest.NewRequestWithContext(v.t.Context(), method, "/bank/api"+path, strings.NewReader(body))
	r.Header.Set("Authorization", "Bearer "+v.token)
	r.Header.Set("Idempotency-Key", rand.Text())
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	a := answer{ResponseRecorder: httptest.NewRecorder()}
	v.handler.ServeHTTP(a, r)
	_ = json.Unmarshal(a.Body.Bytes(), &a.fields)
	if token := text(a.fields["token"]); token != "" {
		v.token = token
	}
	return a
}

func (v *visitor) get(path string) answer { return v.do(http.MethodGet, path, "") }

func (v *visitor) post(path string, body fields, headers ...string) answer {
	encoded, _ := json.Marshal(body)
	return v.do(http.MethodPost, path, string(encoded), headers...)
}

func (v *visitor) ok(a answer) answer {
	v.t.Helper()
	require.Equal(v.t, http.StatusOK, a.Code, a.Body.String())
	return a
}

func (v *visitor) accounts() []fields { return v.ok(v.get("/me")).list("accounts") }

func (v *visitor) balances() (balances []int) {
	for _, account := range v.accounts() {
		balances = append(balances, cents(account["balance"]))
	}
	return balances
}

func (v *visitor) mint(kind string, order fields, pin string) answer {
	return v.post("/authorizations", fields{"kind": kind, "pin": pin, "accountId": order["accountId"], "to": order["to"], "amount": order["amount"]})
}

func (v *visitor) authorize(kind string, order fields) string {
	v.t.Helper()
	return text(v.ok(v.mint(kind, order, goodPIN)).fields["id"])
}

func (v *visitor) present(kind string, order fields, key, authorization string) answer {
	return v.post("/"+kind+"s", order, "Idempotency-Key", key, "Payment-Authorization", authorization)
}

func (v *visitor) pay(kind string, order fields, key string) answer {
	v.t.Helper()
	return v.present(kind, order, key, v.authorize(kind, order))
}

func (v *visitor) byKey(account, key string) answer {
	return v.get("/transactions?accountId=" + account + "&idempotencyKey=" + key)
}

// runScript bundles a script with the web sources that it imports, runs it in
// Node and returns what it prints.
func runScript(t *testing.T, script string, env ...string) []byte {
	t.Helper()
	const esbuild = "../../node_modules/.bin/esbuild"
	require.FileExists(t, esbuild, "run npm ci first")
	run := func(input []byte, name string, args ...string) []byte {
		var stderr strings.Builder
		command := exec.CommandContext(t.Context(), name, args...)
		command.Stdin, command.Stderr, command.Env = bytes.NewReader(input), &stderr, append(command.Environ(), env...)
		output, err := command.Output()
		require.NoError(t, err, stderr.String())
		return output
	}
	bundle := run(nil, esbuild, script, "--bundle", "--format=esm", "--platform=node", "--conditions=belfry-source", "--external:playwright-core", "--external:axe-core")
	return run(bundle, "node", "--input-type=module")
}
