package kind

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"
)

const maxRange = 1000

// functions are the two that guard inserts, and stand-ins for the built-in
// ones that make or read text. The parser knows only the built-in names, so
// a template cannot call the first two itself.
func (m *meter) functions() template.FuncMap {
	return template.FuncMap{
		"shown": shown, "listed": m.listed,

		"printf": m.printf, "print": m.metered(fmt.Sprint), "println": m.metered(fmt.Sprintln),
		"urlquery": m.metered(template.URLQueryEscaper), "html": m.metered(template.HTMLEscaper), "js": m.metered(template.JSEscaper),

		"index": m.index, "eq": m.eq, "ne": m.ne,
		"lt": m.ordered(-1), "le": m.ordered(-1, 0), "gt": m.ordered(1), "ge": m.ordered(1, 0),
	}
}

func shown(source string, value any) (any, error) {
	switch value.(type) {
	case nil:
		return nil, dataError("the data has no " + source)
	case map[string]any, []any:
		return nil, dataError(source + " is an object or a list, not text")
	}
	return value, nil
}

func (m *meter) listed(source, body string, value any) (any, error) {
	size := maxRange + 1
	switch container := value.(type) {
	case nil:
		return []any{}, nil
	case []any:
		size = len(container)
	case map[string]any:
		size = len(container)
	}
	if size > maxRange {
		return nil, dataError(fmt.Sprintf("%s is not a list of at most %d entries", source, maxRange))
	}
	const perTurn = 16 // an empty body is not free
	return value, m.charge(size * (perTurn + len(body)))
}

// index looks into objects and lists. A key that is missing gives nil.
func (m *meter) index(value any, keys ...any) (any, error) {
	for _, key := range keys {
		if n, ok := key.(int); ok {
			key = int64(n)
		}
		object, isObject := value.(map[string]any)
		list, _ := value.([]any)
		name, isName := key.(string)
		place, isPlace := key.(int64)
		switch {
		case isObject && isName:
			value = object[name]
		case isPlace && place >= 0 && place < int64(len(list)):
			value = list[place]
		default:
			return nil, errors.New("no such entry")
		}
		if err := m.charge(len(name)); err != nil {
			return nil, err
		}
	}
	return value, nil
}

func (m *meter) metered(format func(...any) string) func(...any) (string, error) {
	return func(args ...any) (string, error) {
		for _, arg := range args {
			if _, err := shown("value for a function's argument", arg); err != nil {
				return "", err
			}
			if err := m.charge(len(fmt.Sprint(arg))); err != nil {
				return "", err
			}
		}
		text := format(args...)
		return text, m.charge(len(text))
	}
}

// A wide field or a repeated argument would make much from little.
var amplifyingVerb = regexp.MustCompile(`%[^a-zA-Z%]*(\d{3}|[*\[])`)

func (m *meter) printf(format string, args ...any) (string, error) {
	if len(format) > 256 || amplifyingVerb.MatchString(strings.ReplaceAll(format, "%%", "")) {
		return "", dataError("printf takes a format of up to 256 bytes, widths up to 99 and no argument indexes")
	}
	args = slices.Clone(args)
	for i, arg := range args {
		switch arg.(type) {
		case int64, decimal:
			args[i] = number{arg}
		}
	}
	text, err := m.metered(func(args ...any) string { return fmt.Sprintf(format, args...) })(args...)
	// Package fmt complains in its output, as in "%!d(string=a)".
	if strings.Contains(text, "%!") && strings.Count(text, "%!") > strings.Count(fmt.Sprint(args...), "%!")+strings.Count(format, "%%!") {
		return "", dataError("the values do not fit printf's format")
	}
	return text, err
}

// number prints as text and under any numeric verb, since JSON does not tell 12 from 12.0.
type number struct{ value any }

func (n number) Format(f fmt.State, verb rune) {
	value := n.value
	switch {
	case strings.ContainsRune("eEfFgG", verb):
		value, _ = asFloat(value)
	case strings.ContainsRune("sq", verb):
		value = fmt.Sprint(value)
	}
	_, _ = fmt.Fprintf(f, fmt.FormatString(f, verb), value)
}

func asFloat(value any) (float64, bool) {
	switch value.(type) {
	case int, int64, float64, decimal:
		f, _ := strconv.ParseFloat(fmt.Sprint(value), 64) // too large is infinite
		return f, true
	}
	return 0, false
}

// compare orders two numbers or two texts. The built-in functions refuse to
// compare 9.5 with 9, and would put "9.5" after "10.5".
func (m *meter) compare(a, b any) (int, error) {
	if x, y, ok := both[string](a, b); ok {
		return cmp.Compare(x, y), m.charge(min(len(x), len(y)))
	}
	x, aIsNumber := asFloat(a)
	y, bIsNumber := asFloat(b)
	if !aIsNumber || !bIsNumber {
		return 0, dataError("a comparison needs two numbers or two texts")
	}
	aText, bText := fmt.Sprint(a), fmt.Sprint(b)
	// Integers past 2^53, such as IDs, differ by less than a float can tell.
	i, aErr := strconv.ParseInt(aText, 10, 64)
	j, bErr := strconv.ParseInt(bText, 10, 64)
	if aErr == nil && bErr == nil {
		return cmp.Compare(i, j), nil
	}
	return cmp.Compare(x, y), m.charge(len(aText) + len(bText))
}

func both[T any](a, b any) (x, y T, ok bool) {
	x, aOK := a.(T)
	y, bOK := b.(T)
	return x, y, aOK && bOK
}

func (m *meter) ordered(orders ...int) func(a, b any) (bool, error) {
	return func(a, b any) (bool, error) {
		order, err := m.compare(a, b)
		return slices.Contains(orders, order), err
	}
}

// eq reports whether a equals any of the others.
func (m *meter) eq(a, b any, more ...any) (bool, error) {
	for _, other := range append([]any{b}, more...) {
		if differs, err := m.ne(a, other); err != nil || !differs {
			return err == nil, err
		}
	}
	return false, nil
}

func (m *meter) ne(a, b any) (bool, error) {
	if _, _, booleans := both[bool](a, b); booleans || a == nil || b == nil {
		return a != b, nil
	}
	return m.ordered(-1, 1)(a, b)
}
