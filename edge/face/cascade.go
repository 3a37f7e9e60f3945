//go:build cascade

package face

import _ "embed"

// The Makefile copies this file from pigo's module, and sets the tag.
//
//go:embed facefinder
var cascade []byte
