package mcptools

import (
	"errors"
	"io"
	"strings"
	"testing"
)

func TestValuesAreCountedForEachMessageAndNotInText(t *testing.T) {
	list := func(values int) string { return `{"a":[` + strings.Repeat("{},", values-1) + "{}]}" }
	for name, c := range map[string]struct {
		body string
		want error
	}{
		"at the limit":        {list(maxValues), nil},
		"past it":             {list(maxValues + 1), errTooManyValues},
		"a stream":            {strings.Repeat("data: "+list(maxValues)+"\n\n", 2), nil},
		"commas in text":      {`{"a":"\\\"` + strings.Repeat(",", maxValues) + `"}`, nil},
		"after an escape":     {`{"b":"\\","a":` + list(maxValues) + "}", errTooManyValues},
		"after an odd remark": {": \"}\ndata: " + list(maxValues+1), errTooManyValues},
	} {
		if _, err := io.ReadAll(&answer{ReadCloser: io.NopCloser(strings.NewReader(c.body))}); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
