package roster

import (
	"encoding/json"
	"fmt"
	"hash/maphash"
	"maps"
)

// statements remembers what earlier rows said, as hashes, so that a person's
// rows can lie anywhere in a large file.
type statements struct {
	seed  maphash.Seed
	first map[uint64]statement
}

type statement struct {
	value uint64
	line  int
}

func newStatements() *statements {
	return &statements{maphash.MakeSeed(), map[uint64]statement{}}
}

// admit refuses a row that contradicts an earlier one. From any other it
// removes the preferences and the scope's name if they only repeat, since each
// would cost a request.
func (s *statements) admit(row *Row) error {
	p := row.Person
	fields := []struct {
		name, about string
		given       bool
		value       any
		onRepeat    func()
	}{
		{name: "name", about: p.ID, given: p.Name != nil, value: p.Name},
		{name: "email", about: p.ID, given: p.Emails != nil, value: p.Emails},
		{name: "active", about: p.ID, given: p.Active != nil, value: p.Active},
		{name: "capabilities", about: p.ID + "/" + row.Scope.ID, given: row.Capabilities != nil, value: row.Capabilities},
		{"preferences", p.ID, p.Preferences != nil, p.Preferences, func() { row.Person.Preferences = nil }},
		{"scopeName", row.Scope.ID, row.Scope.Name != "", row.Scope.Name, func() { row.Scope.Name = "" }},
	}
	fresh := map[uint64]statement{}
	for _, field := range fields {
		if !field.given {
			continue
		}
		text, _ := json.Marshal(field.value) // Only text, lists and maps of it.
		key, value := maphash.String(s.seed, field.name+"/"+field.about), maphash.Bytes(s.seed, text)
		switch earlier, repeats := s.first[key]; {
		case !repeats:
			fresh[key] = statement{value, row.Line}
		case earlier.value != value:
			return fmt.Errorf("contradicts line %d in %s; make them the same, or leave one blank", earlier.line, field.name)
		case field.onRepeat != nil:
			field.onRepeat()
		}
	}
	maps.Copy(s.first, fresh)
	return nil
}
