//go:build !cascade

package face

var cascade []byte
