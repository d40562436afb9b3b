package main

import (
	"net/http"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

// testImmediateMail needs the sender to be verified.
func testImmediateMail(t *testing.T, d *deployment) {
	d.produce(t, http.MethodPut, "/v1/kinds/report", `{"label": "Report ready", "headline": "Q3 is ready", "category": "reports"}`)
	d.produce(t, http.MethodPut, "/v1/recipients/eve", `{"emails": ["eve@home.example"]}`)
	d.produce(t, http.MethodPut, "/v1/recipients/eve/preferences", `{"version": 0, "categories": {"reports": "immediate"}}`)
	d.produce(t, http.MethodPost, "/v1/events", `{"kind": "report", "sourceId": "q3", "to": {"recipients": ["eve"]}}`)
	d.awaitMail(t, "eve", 1, func(sent []mail) {
		var subjects []string
		for _, m := range sent {
			if slices.Contains(m.To, "eve@home.example") {
				subjects = append(subjects, m.Subject)
			}
		}
		assert.Equal(t, []string{"Report ready"}, subjects)
	})
}
