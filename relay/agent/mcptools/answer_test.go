package mcptools

import (
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"
)

func TestValuesAreCountedForEachMessageAndNotInText(t *testing.T) {
	list := func(values int) string { return `{"a":[` + strings.Repeat("{},", values-2) + "{}]}" }
	for name, c := range map[string]struct {
		body string
		want error
	}{
		"at the limit":        {list(maxValues), nil},
		"past it":             {list(maxValues + 1), errTooManyValues},
		"a stream":            {strings.Repeat("data: "+list(maxValues)+"\n\n", 2), nil},
		"nested, not listed":  {`{"a":[` + strings.Repeat(`[ {"a":[0]}],`, maxValues/4) + "0]}", errTooManyValues},
		"commas in text":      {`{"a":"\\\"` + strings.Repeat(",", maxValues) + `"}`, nil},
		"after an escape":     {`{"b":"\\","a":` + list(maxValues) + "}", errTooManyValues},
		"after an odd remark": {": \"}\ndata: " + list(maxValues+1), errTooManyValues},
	} {
		if _, err := io.ReadAll(&answer{ReadCloser: io.NopCloser(strings.NewReader(c.body))}); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func FuzzTally(f *testing.F) {
	f.Add(`[1, {}, [ ], {"a,\"[": [[0], "}"]}]`)
	f.Fuzz(func(t *testing.T, value string) {
		if !json.Valid([]byte(value)) {
			return
		}
		want, tokens := 0, json.NewDecoder(strings.NewReader(value))
		tokens.UseNumber()
		for token, err := tokens.Token(); err == nil; token, err = tokens.Token() {
			isKey := strings.HasPrefix(strings.TrimSpace(value[tokens.InputOffset():]), ":")
			if !isKey && token != json.Delim(']') && token != json.Delim('}') {
				want++
			}
		}
		var got tally
		if err := got.add([]byte(`{"a":` + value)); err == nil && got.values != want {
			t.Errorf("it counted %d values, and there are %d", got.values, want)
		}
	})
}
