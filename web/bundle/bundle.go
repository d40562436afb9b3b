// Package bundle holds the browser elements as one ES module, which make web builds.
package bundle

import _ "embed" // For the directive below.

// Script is the module that the API serves as /belfry.js.
//
//go:embed belfry.js
var Script string
