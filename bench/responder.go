package main

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"time"
)

const responderDelay = 10 * time.Millisecond

// responder stands in for a DynamoDB that is never the bottleneck. It
// acknowledges rows and makes up members and their profiles itself. The rest,
// which is events, leases and cursors, goes on to the emulator. No answer comes
// sooner than responderDelay.
type responder struct {
	// members holds the members' sort keys, in order.
	members  []string
	emulator http.Handler
}

// deployOnResponder is a deployment in which people are the project's members.
func (l *lab) deployOnResponder(ctx context.Context, people []string) (d *deployment, stop func(), err error) {
	target, err := url.Parse(l.aws.URL)
	if err != nil {
		return nil, nil, err
	}
	if d, err = l.deploy(ctx, liftedRate); err != nil {
		return nil, nil, err
	}
	r := &responder{emulator: httputil.NewSingleHostReverseProxy(target)}
	for _, id := range people {
		hash := sha256.Sum256([]byte(id))
		r.members = append(r.members, fmt.Sprintf("%x#%s", hash[:2], id))
	}
	slices.Sort(r.members)
	server := httptest.NewServer(r)
	d.options.AWS.BaseEndpoint = &server.URL
	if err := d.restart(ctx); err != nil {
		server.Close()
		return nil, nil, err
	}
	return d, server.Close, nil
}

func (r *responder) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	due := time.Now().Add(responderDelay)
	body, _ := io.ReadAll(request.Body)
	_, operation, _ := strings.Cut(request.Header.Get("X-Amz-Target"), ".")
	answer := httptest.NewRecorder()
	answer.Header().Set("Content-Type", "application/x-amz-json-1.0")
	switch {
	case operation == "PutItem" && bytes.Contains(body, []byte(`-inbox"`)):
		_, _ = answer.WriteString("{}")
	case operation == "Query" && bytes.Contains(body, []byte(`"members#`)):
		_, _ = answer.WriteString(r.page(body))
	case operation == "BatchGetItem" && bytes.Contains(body, []byte(`"profile#`)):
		_, _ = answer.WriteString(profiles(body))
	default:
		request.Body = io.NopCloser(bytes.NewReader(body))
		r.emulator.ServeHTTP(answer, request)
	}
	time.Sleep(time.Until(due))
	w.Header().Set("Content-Type", answer.Header().Get("Content-Type"))
	w.WriteHeader(answer.Code)
	_, _ = answer.Body.WriteTo(w)
}

type text struct{ S string }

// page answers a query for a partition's members, or those between two sort keys.
func (r *responder) page(body []byte) string {
	var query struct {
		Limit                     int
		ExpressionAttributeValues map[string]text
	}
	_ = json.Unmarshal(body, &query)
	var partition string
	var bounds []string
	for _, value := range query.ExpressionAttributeValues {
		if strings.HasPrefix(value.S, "members#") {
			partition = value.S
		} else {
			bounds = append(bounds, value.S)
		}
	}
	// A partition holds the keys that start with its last character.
	shard := partition[len(partition)-1:]
	if bounds == nil {
		bounds = []string{shard, shard + "~"}
	}
	first, _ := slices.BinarySearch(r.members, max(slices.Min(bounds), shard))
	end, _ := slices.BinarySearch(r.members, min(slices.Max(bounds), shard+"~"))
	var items []string
	for _, key := range r.members[first:min(end, first+query.Limit)] {
		_, id, _ := strings.Cut(key, "#")
		items = append(items, fmt.Sprintf(`{"pk":{"S":%q},"sk":{"S":%q},"v":{"N":"1"},"scope":{"S":%q},"recipient":{"S":%q}}`, partition, key, project, id))
	}
	return `{"Items":[` + strings.Join(items, ",") + `]}`
}

// profiles answers a batch read with a name and an address for each recipient.
func profiles(body []byte) string {
	var batch struct {
		RequestItems map[string]struct{ Keys []struct{ PK, SK text } }
	}
	_ = json.Unmarshal(body, &batch)
	var tables []string
	for table, request := range batch.RequestItems {
		var items []string
		for _, key := range request.Keys {
			if strings.HasPrefix(key.PK.S, "profile#") {
				items = append(items, fmt.Sprintf(`{"pk":{"S":%q},"sk":{"S":%q},"v":{"N":"1"},"name":{"S":"Ada Lovelace"},"changes":{"N":"1"},`+
					`"emails":{"L":[{"M":{"address":{"S":"ada@example.com"},"since":{"S":"2030-01-01T00:00:00Z"}}}]}}`, key.PK.S, key.SK.S))
			}
		}
		tables = append(tables, fmt.Sprintf("%q:[%s]", table, strings.Join(items, ",")))
	}
	return `{"Responses":{` + strings.Join(tables, ",") + `}}`
}
