// Package rights ties what the functions do to what their roles allow, which
// no emulator checks. rights.txt stands between the two: the tests of package
// service compare it with the calls that they record, and the tests of package
// infra with the roles in the template.
package rights

import (
	_ "embed"
	"slices"
	"strings"
)

// File is where the list is kept, for messages.
const File = "internal/testbed/rights/rights.txt"

//go:embed rights.txt
var list string

// Listed returns each right as "function action resource".
func Listed() (rights []string) {
	for line := range strings.Lines(list) {
		if fields := strings.Fields(line); len(fields) > 0 && fields[0] != "#" {
			rights = append(rights, strings.Join(fields, " "))
		}
	}
	return rights
}

// Without returns, sorted, the rights that are not among others.
func Without(rights, others []string) []string {
	left := slices.DeleteFunc(slices.Clone(rights), func(right string) bool { return slices.Contains(others, right) })
	slices.Sort(left)
	return slices.Compact(left)
}

// Setting names a resource by the setting that points a function at it, which
// is the one name that it has both in a test and in a template.
func Setting(env map[string]string, resource string) string {
	for key, value := range env {
		if value == resource {
			return strings.TrimPrefix(key, "BELFRY_")
		}
	}
	return resource
}
