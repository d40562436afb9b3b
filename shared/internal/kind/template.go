package kind

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"
	"text/template/parse"
)

// A template cannot recurse, nest loops, or build text beyond these bounds, so
// rendering costs no more than the template's size times the data's.
const (
	maxRendered = 64 << 10
	maxRange    = 1000
)

var errTooLong = fmt.Errorf("the notice would be over %d KB", maxRendered>>10)

var functions = template.FuncMap{
	"shown":    shown,
	"listed":   listed,
	"printf":   printf,
	"print":    bounded(fmt.Sprint),
	"println":  bounded(fmt.Sprintln),
	"urlquery": bounded(template.URLQueryEscaper),
	"html":     bounded(template.HTMLEscaper),
	"js":       bounded(template.JSEscaper),
}

func compile(source string) (*template.Template, error) {
	t, err := template.New("").Funcs(functions).Parse(source)
	if err != nil {
		return nil, errors.New(strings.TrimPrefix(err.Error(), "template: :"))
	}
	if len(t.Templates()) > 1 {
		return nil, errors.New("define and block are not allowed")
	}
	return t, guard(t.Root, false)
}

// guard refuses what could run without bound, and pipes each printed value
// through shown and each ranged one through listed. So a missing field may be
// tested with if or with, but never prints as "<no value>".
func guard(list *parse.ListNode, inRange bool) error {
	if list == nil {
		return nil
	}
	for _, node := range list.Nodes {
		var err error
		switch n := node.(type) {
		case *parse.ActionNode:
			if len(n.Pipe.Decl) == 0 {
				pipeThrough(n.Pipe, "shown")
			}
		case *parse.IfNode:
			err = errors.Join(guard(n.List, inRange), guard(n.ElseList, inRange))
		case *parse.WithNode:
			err = errors.Join(guard(n.List, inRange), guard(n.ElseList, inRange))
		case *parse.RangeNode:
			if inRange {
				return errors.New("a range inside a range is not allowed")
			}
			pipeThrough(n.Pipe, "listed")
			err = errors.Join(guard(n.List, true), guard(n.ElseList, false))
		case *parse.TemplateNode:
			return errors.New("calling a template is not allowed")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// pipeThrough appends `| function "the pipeline's source"`.
func pipeThrough(pipe *parse.PipeNode, function string) {
	source := pipe.Cmds[0].String()
	pipe.Cmds = append(pipe.Cmds, &parse.CommandNode{NodeType: parse.NodeCommand, Args: []parse.Node{
		parse.NewIdentifier(function),
		&parse.StringNode{NodeType: parse.NodeString, Quoted: strconv.Quote(source), Text: source},
	}})
}

// dataError is a complaint about the data, in place of the template engine's own words.
type dataError string

func (e dataError) Error() string { return string(e) }

func shown(source string, value any) (any, error) {
	switch value.(type) {
	case nil:
		return nil, dataError("the data has no " + source)
	case map[string]any, []any:
		return nil, dataError(source + " is an object or a list, not text")
	}
	return value, nil
}

func listed(source string, value any) (any, error) {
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
	return value, nil
}

func bounded(format func(...any) string) func(...any) (string, error) {
	return func(args ...any) (string, error) {
		size := 0
		for _, arg := range args {
			if _, err := shown("value for a function's argument", arg); err != nil {
				return "", err
			}
			if size += len(fmt.Sprint(arg)); size > maxRendered {
				return "", errTooLong
			}
		}
		return format(args...), nil
	}
}

// A wide field or a repeated argument would make much from little.
var amplifyingVerb = regexp.MustCompile(`%[^a-zA-Z%]*(\d{3}|[*\[])`)

func printf(format string, args ...any) (string, error) {
	if len(format) > 256 || amplifyingVerb.MatchString(format) {
		return "", dataError("printf takes a format of up to 256 bytes, widths up to 99 and no argument indexes")
	}
	args = slices.Clone(args)
	for i, arg := range args {
		switch arg.(type) {
		case int64, json.Number:
			args[i] = number{arg}
		}
	}
	return bounded(func(args ...any) string { return fmt.Sprintf(format, args...) })(args...)
}

// number prints under any numeric verb, since JSON does not tell 12 from 12.0.
type number struct{ value any }

func (n number) Format(f fmt.State, verb rune) {
	value := n.value
	if strings.ContainsRune("eEfFgG", verb) {
		value, _ = strconv.ParseFloat(fmt.Sprint(value), 64)
	}
	_, _ = fmt.Fprintf(f, fmt.FormatString(f, verb), value)
}

// withIntegers turns whole numbers into integers, so that templates can compare
// them. Other numbers print as they were written.
func withIntegers(value any) any {
	switch v := value.(type) {
	case json.Number:
		if n, err := v.Int64(); err == nil {
			return n
		}
	case map[string]any:
		for key, child := range v {
			v[key] = withIntegers(child)
		}
	case []any:
		for i, child := range v {
			v[i] = withIntegers(child)
		}
	}
	return value
}

// budget is what is left of one view's size limit.
type budget struct {
	left int
	out  strings.Builder
}

func (b *budget) Write(p []byte) (int, error) {
	if b.left -= len(p); b.left < 0 {
		return 0, errTooLong
	}
	return b.out.Write(p)
}

// spend returns the text that write produces.
func (b *budget) spend(write func(io.Writer) error) (string, error) {
	b.out.Reset()
	err := write(b)
	if complaint, ok := errors.AsType[dataError](err); ok {
		return "", complaint
	}
	return strings.TrimSpace(b.out.String()), err
}
