package store

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"flag"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"
)

var newFixture = flag.String("fixture", "", "write testdata/NAME.db.gz with every kind of record; those that are there never change")

// A kind is a table, and the type of its values if the store knows it.
type kind struct {
	table Table
	value reflect.Type
	isLog bool
}

func kindOf[T any](r records[T]) kind { return kind{table: Table(r), value: reflect.TypeFor[T]()} }

// The test in e2e/formats covers the logs that other packages encode, and what keys mean.
var kinds = []kind{
	kindOf(agendas), kindOf(approvals), kindOf(asides), kindOf(enrolments), kindOf(gatewayMarks), kindOf(gatewayTasks),
	kindOf(keys), kindOf(operators), kindOf(outboxes), kindOf(requests), kindOf(sightings), kindOf(tasks),
	kindOf(alerts), kindOf(sheets), kindOf(usages), kindOf(lastUses),
	{auditTable, reflect.TypeFor[AuditEntry](), true},
	{history, reflect.TypeFor[string](), true},
	{transcripts, reflect.TypeFor[string](), true},
	{copies, reflect.TypeFor[Task](), false},
	{unsynced, reflect.TypeFor[Task](), false},
}

const sampleKey = "sample"

func TestEveryFixtureOpensWhole(t *testing.T) {
	if *newFixture != "" {
		writeFixture(t, filepath.Join("testdata", *newFixture+".db.gz"))
	}
	held := map[Table]bool{}
	fixtures, _ := filepath.Glob("testdata/*.db.gz")
	for _, fixture := range fixtures {
		f := openFixture(t, fixture)
		items, err := f.contents(metaTable)
		check(t, err)
		for _, it := range items {
			held[it.table] = true
			if err := readBack(t, f, it); err != "" {
				t.Errorf("%s in %s %s: migrate it under a new FormatVersion", it.table, fixture, err)
			}
		}
	}
	for _, table := range declaredTables(t) {
		if !held[table] {
			t.Errorf("no fixture holds %q: add it to kinds, and run go test ./relay/store -run Fixture -fixture NAME", table)
		}
	}
}

// readBack says what is wrong, unless today's type takes in all that was stored.
func readBack(t *testing.T, f *File, it item) (problem string) {
	stored, err := f.Get(t.Context(), it.table, it.key)
	check(t, err)
	if it.isLog {
		entries, err := lastEntries(t.Context(), f, it.table, it.key, 1)
		check(t, err)
		stored = entries[0]
	}
	for _, k := range kinds {
		if k.table == it.table && k.isLog == it.isLog {
			decoder := json.NewDecoder(bytes.NewReader(stored))
			decoder.DisallowUnknownFields()
			if err := decoder.Decode(reflect.New(k.value).Interface()); err != nil {
				return "is misread (" + err.Error() + ")"
			}
			return ""
		}
	}
	return "is no longer known"
}

var declaration = regexp.MustCompile(`(?:records\[.*\]|\bTable) += "([^"]+)"`)

func declaredTables(t *testing.T) (tables []Table) {
	sources, _ := filepath.Glob("*.go")
	for _, source := range sources {
		text, err := os.ReadFile(source)
		check(t, err)
		for _, match := range declaration.FindAllSubmatch(text, -1) {
			if !strings.HasSuffix(source, "_test.go") {
				tables = append(tables, Table(match[1]))
			}
		}
	}
	if len(tables) < len(kinds) {
		t.Fatalf("the sources seem to declare only %q", tables)
	}
	return tables
}

func openFixture(t *testing.T, fixture string) *File {
	packed, err := os.ReadFile(fixture)
	check(t, err)
	r, err := gzip.NewReader(bytes.NewReader(packed))
	check(t, err)
	data, err := io.ReadAll(r)
	check(t, err)
	path := filepath.Join(t.TempDir(), "relay.db")
	check(t, os.WriteFile(path, data, 0o600))
	f, err := OpenFile(path)
	check(t, err)
	t.Cleanup(func() { check(t, f.Close()) })
	return f
}

func writeFixture(t *testing.T, fixture string) {
	path := filepath.Join(t.TempDir(), "relay.db")
	f, err := OpenFile(path)
	check(t, err)
	for _, k := range kinds {
		sample := reflect.New(k.value)
		fill(sample.Elem())
		value, err := json.Marshal(sample.Interface())
		check(t, err)
		if k.isLog {
			check(t, f.Append(t.Context(), k.table, sampleKey, value, 1))
		} else {
			check(t, f.Update(t.Context(), k.table, sampleKey, becomes(value)))
		}
	}
	check(t, f.Close())
	data, err := os.ReadFile(path)
	check(t, err)
	out, err := os.OpenFile(fixture, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	check(t, err)
	w := gzip.NewWriter(out)
	_, err = w.Write(data)
	check(t, errors.Join(err, w.Close(), out.Close()))
}

// fill leaves no field empty, so that none is left out of the JSON.
func fill(v reflect.Value) {
	switch {
	case !v.CanSet():
	case v.Type() == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC)))
	case v.CanInt():
		v.SetInt('1')
	case v.CanUint():
		v.SetUint('1') // as a json.RawMessage too
	case v.CanFloat():
		v.SetFloat(0.5)
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
	case v.Kind() == reflect.String:
		v.SetString("text")
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem())
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0))
	case v.Kind() == reflect.Map:
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		fill(key)
		fill(value)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, value)
	case v.Kind() == reflect.Struct:
		for _, field := range v.Fields() {
			fill(field)
		}
	}
}
