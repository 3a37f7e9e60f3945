// Package facetest reads pigo's cascade and its sample portrait from the module cache, for tests and benchmarks.
package facetest

import (
	"bytes"
	"fmt"
	"image"
	"image/jpeg"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
)

var folder = sync.OnceValues(func() ([]byte, error) {
	return exec.Command("go", "list", "-f", "{{.Module.Dir}}", "github.com/esimov/pigo/core").Output()
})

// Load returns the cascade, and a photograph that has one face near its middle.
func Load() (cascade []byte, portrait image.Image, err error) {
	output, err := folder()
	if err != nil {
		return nil, nil, fmt.Errorf("find pigo's module: %w", err)
	}
	dir := string(bytes.TrimSpace(output))
	if cascade, err = os.ReadFile(filepath.Join(dir, "cascade", "facefinder")); err != nil {
		return nil, nil, err
	}
	file, err := os.Open(filepath.Join(dir, "testdata", "sample.jpg"))
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	portrait, err = jpeg.Decode(file)
	return cascade, portrait, err
}
