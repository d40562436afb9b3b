// Package wire holds what every JSON input has in common, whether it comes
// over HTTP or in an intake item.
package wire

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/belfry-notify/belfry/shared/internal/problem"
)

// MaxBody is the size limit of a request body and of an intake item's body.
const MaxBody = 256 << 10

// Unmarshal is json.Unmarshal for text as editors save it. It refuses bytes
// that are not UTF-8, which the standard decoder would silently replace.
func Unmarshal(data []byte, v any) error {
	if !utf8.Valid(data) {
		return errors.New("the text is not UTF-8")
	}
	return json.Unmarshal(withoutBOM(data), v)
}

// Decode is Unmarshal that also refuses unknown fields, and explains itself.
func Decode(data []byte, v any) error {
	if len(data) > MaxBody {
		return problem.BodyTooLarge.New("the body is over %d KB", MaxBody>>10)
	}
	if err := Unmarshal(data, new(json.RawMessage)); err != nil {
		return problem.MalformedJSON.New("the body is not valid JSON: %v", err)
	}
	decoder := json.NewDecoder(bytes.NewReader(withoutBOM(data)))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(v)
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mistyped.Field != "" {
		return problem.InvalidField.At(mistyped.Field, "has the wrong type")
	}
	if err != nil {
		return problem.InvalidField.New("the body does not fit: %s", strings.TrimPrefix(err.Error(), "json: "))
	}
	return nil
}

// Marshal is json.Marshal that leaves <, > and & as they are, so that sizes
// are the ones users see.
func Marshal(v any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(v)
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), err
}

// Object decodes a JSON object, keeping numbers as they were written. No text
// at all, or null, is the empty object.
func Object(data []byte) (map[string]any, error) {
	var object map[string]any
	if len(data) > 0 {
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.UseNumber()
		if err := decoder.Decode(&object); err != nil {
			return nil, err
		}
	}
	if object == nil {
		object = map[string]any{}
	}
	return object, nil
}

func withoutBOM(data []byte) []byte { return bytes.TrimPrefix(data, []byte("\uFEFF")) }
