package service_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/belfry-notify/belfry/localstack/faults"
	"github.com/belfry-notify/belfry/shared/capture"
)

const (
	bulkRecipients = "POST /v1/recipients/bulk"
	bulkMembers    = "POST /v1/scopes/p1/members/bulk"
)

// bulk returns each item's result, or the detail of its refusal.
func (b *broadcaster) bulk(route string, items ...object) (results []string) {
	b.t.Helper()
	answer := decode[struct {
		Items []struct{ Result, ErrorCode, Detail string }
	}](b.producer(route, object{"items": items}).is(200))
	for _, it := range answer.Items {
		if it.Result == "refused" {
			require.Equal(b.t, "INVALID_FIELD", it.ErrorCode)
			it.Result = it.Detail
		}
		results = append(results, it.Result)
	}
	return results
}

func TestBulkRecipientsKeepWhatIsOmittedAndFailOneByOne(t *testing.T) {
	b := deployFanout(t)
	b.producer("PUT /v1/recipients/ada", object{"name": "Ada", "emails": []string{"ada@example.com"}, "active": false, "version": 2}).is(200)

	results := b.bulk(bulkRecipients,
		object{"id": "ada", "name": "Old", "version": 1},
		object{"id": "ada", "name": "Ada L.", "version": 3},
		object{"id": 42, "emails": []string{"a@example.com"}},
		object{"id": "42", "name": "Answer"},
		object{"id": "42", "emails": []string{}},
		object{"id": "lin", "emails": []string{"no address"}},
		object{"id": "a/b"},
	)

	assert.Equal(t, []string{"stale", "saved", "saved", "saved", "saved"}, results[:5])
	assert.Contains(t, results[5], "emails[0]")
	assert.Contains(t, results[6], "id must be")
	assert.JSONEq(t, `{"id":"ada","name":"Ada L.","emails":["ada@example.com"],"active":false,"version":3}`, b.producer("GET /v1/recipients/ada", nil).Body)
	assert.JSONEq(t, `{"id":"42","name":"Answer","emails":[],"active":true}`, b.producer("GET /v1/recipients/42", nil).Body)
	b.producer("GET /v1/recipients/lin", nil).is(404)

	id := b.deliver(release("Hello", toEveryone))
	b.expand()
	assert.Equal(t, fanoutStatus{State: "done", Written: 1, Skipped: 1}, b.progress(id))
}

func TestBulkMembersKeepTheirCapabilitiesUnlessTold(t *testing.T) {
	b := deployFanout(t)
	for _, id := range []string{"kept", "cleared", "removed", "rejoined"} {
		b.join("p1", id, "review")
	}

	results := b.bulk(bulkMembers,
		object{"id": "kept"},
		object{"id": "cleared", "capabilities": []string{}},
		object{"id": "removed", "removed": true, "version": 5},
		object{"id": "removed", "version": 4},
		object{"id": "rejoined", "removed": true, "capabilities": []string{"review"}},
		object{"id": "rejoined"},
		object{"id": "new", "capabilities": []string{"review"}},
		object{"id": ""},
	)

	assert.Equal(t, []string{"saved", "saved", "saved", "stale", "saved", "saved", "saved"}, results[:7])
	assert.Contains(t, results[7], "id must be")
	members, reviewers := b.deliver(release("All", toMembers)), b.deliver(release("Review", capture.Audience{Members: true, Capability: "review"}))
	b.expand()
	assert.Equal(t, []string{"cleared", "kept", "new", "rejoined"}, b.reached(members))
	assert.Equal(t, []string{"kept", "new"}, b.reached(reviewers))
}

func TestABulkRequestThatIsMisshapenSavesNothing(t *testing.T) {
	b := deployFanout(t)
	before := b.stored()
	var tooMany []object
	for _, id := range crowd(501) {
		tooMany = append(tooMany, object{"id": id})
	}
	for _, route := range []string{bulkRecipients, bulkMembers} {
		assert.Contains(t, b.producer(route, object{"items": tooMany}).refused(422, "INVALID_FIELD"), "the limit is 500")
		assert.Contains(t, b.producer(route, object{"items": []object{{"id": "ada"}, {"id": "lin", "email": "x"}}}).refused(422, "INVALID_FIELD"), "items[1].email")
		assert.Contains(t, b.producer(route, object{}).refused(422, "INVALID_FIELD"), "items is required")
		assert.JSONEq(t, `{"items":[]}`, b.producer(route, object{"items": []object{}}).is(200).Body)
		b.call(b.reader("ada").token(), route, object{"items": []object{{"id": "ada"}}}).is(401)
	}
	assert.Equal(t, before, b.stored())
}

func TestBulkPreferencesSurviveAnOutageAndARerunUndoesNoOptOut(t *testing.T) {
	b := deployFanout(t, "EMAIL=on", "API_URL=https://api.acme.test")
	type preferences struct {
		Categories map[string]string
		TimeZone   string
	}
	saved := func() preferences {
		return decode[preferences](b.producer("GET /v1/recipients/ada/preferences", nil).is(200))
	}
	ada := object{"id": "ada", "version": 1, "preferences": object{"categories": object{"news": "daily"}, "timeZone": "Europe/Berlin"}}

	b.faults.Next(1, faults.Op("TransactWriteItems"), faults.Down)
	b.producer(bulkRecipients, object{"items": []object{ada}}).refused(503, "SERVICE_UNAVAILABLE")
	assert.Equal(t, []string{"saved"}, b.bulk(bulkRecipients, ada))
	assert.Equal(t, preferences{map[string]string{"news": "daily"}, "Europe/Berlin"}, saved())

	b.bulk(bulkRecipients, object{"id": "ada", "preferences": object{"categories": object{"news": "off"}}})
	b.bulk(bulkRecipients, ada)
	assert.Equal(t, preferences{map[string]string{"news": "off"}, "Europe/Berlin"}, saved())

	assert.Contains(t, b.bulk(bulkRecipients, object{"id": "lin", "preferences": object{"timeZone": "Mars"}})[0], "timeZone")
	b.producer("GET /v1/recipients/lin", nil).is(404)
}
