package settings

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
)

// typed is text from a flag or variable: a list in it has commas between its
// items, and a "${NAME}" in it has been through the shell already.
type typed string

// Decode is [Load] for values that a user sent. It reads no variable, so that none can be drawn out with ${NAME}.
func Decode(target any, values Tree) error {
	return assign(reflect.ValueOf(target).Elem(), asTyped(values), "")
}

func asTyped(value any) any {
	switch value := value.(type) {
	case string:
		return typed(value)
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = asTyped(item)
		}
		return items
	case Tree:
		block := Tree{}
		for key, item := range value {
			block[key] = asTyped(item)
		}
		return block
	}
	return value
}

// assign stores a parsed value in target. Its errors start with path and never
// quote a value, which may be a secret.
func assign(target reflect.Value, value any, path string) error {
	if value == nil {
		return nil
	}
	switch target = made(target); target.Kind() {
	case reflect.Interface:
		target.Set(reflect.ValueOf(value))
		return nil
	case reflect.Slice:
		return assignList(target, value, path)
	case reflect.Struct, reflect.Map:
		block, ok := value.(Tree)
		if !ok {
			return fmt.Errorf("%s must be a block, as in { key: value }", path)
		}
		if target.Kind() == reflect.Map {
			return assignMap(target, block, path)
		}
		return assignStruct(target, block, path)
	}
	if err := assignScalar(target, value); err != nil {
		return fmt.Errorf("%s %w", path, err)
	}
	return nil
}

// made follows a pointer, first giving a nil one a value with its defaults.
func made(v reflect.Value) reflect.Value {
	if v.Kind() != reflect.Pointer {
		return v
	}
	if v.IsNil() {
		v.Set(fresh(v.Type().Elem()).Addr())
	}
	return v.Elem()
}

func fresh(t reflect.Type) reflect.Value {
	v := reflect.New(t)
	if d, ok := reflect.TypeAssert[interface{ Defaults() }](v); ok {
		d.Defaults()
	}
	return v.Elem()
}

func fields(t reflect.Type) []reflect.StructField {
	return slices.DeleteFunc(reflect.VisibleFields(t), func(f reflect.StructField) bool { return key(f) == "" || key(f) == "-" })
}

func key(f reflect.StructField) string {
	name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
	return name
}

func join(path, name string) string { return strings.TrimPrefix(path+"."+name, ".") }

func assignStruct(target reflect.Value, block Tree, path string) error {
	known := fields(target.Type())
	names := make([]string, len(known))
	for i, field := range known {
		names[i] = key(field)
	}
	var errs []error
	spelt := map[int]string{}
	for _, name := range slices.Sorted(maps.Keys(block)) {
		i := slices.IndexFunc(names, func(right string) bool { return strings.EqualFold(right, strings.TrimSpace(name)) })
		switch {
		case i < 0:
			errs = append(errs, fmt.Errorf("%s is not a setting; the nearest is %s", join(path, name), join(path, Nearest(name, names))))
		case spelt[i] != "":
			errs = append(errs, fmt.Errorf("%s is set twice, as %q and %q", join(path, names[i]), spelt[i], name))
		default:
			spelt[i] = name
			errs = append(errs, assign(target.FieldByIndex(known[i].Index), block[name], join(path, names[i])))
		}
	}
	return errors.Join(errs...)
}

// Nearest returns the one of names, which must not be empty, that is spelt most like word.
func Nearest(word string, names []string) string {
	return slices.MinFunc(names, func(a, b string) int { return Distance(word, a) - Distance(word, b) })
}

// Distance counts the edits between two words, letter case aside.
func Distance(a, b string) int {
	return levenshtein.ComputeDistance(strings.ToLower(a), strings.ToLower(b))
}

func assignMap(target reflect.Value, block Tree, path string) error {
	target.Set(reflect.MakeMap(target.Type()))
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(block)) {
		item := fresh(target.Type().Elem())
		errs = append(errs, assign(item, block[name], join(path, name)))
		target.SetMapIndex(reflect.ValueOf(name).Convert(target.Type().Key()), item)
	}
	return errors.Join(errs...)
}

func assignList(target reflect.Value, value any, path string) error {
	items, ok := value.([]any)
	if text, isTyped := value.(typed); isTyped {
		for item := range strings.SplitSeq(string(text), ",") {
			items = append(items, typed(strings.TrimSpace(item)))
		}
	} else if !ok {
		return fmt.Errorf("%s must be a list, as in [a, b]", path)
	}
	target.Set(reflect.MakeSlice(target.Type(), len(items), len(items)))
	var errs []error
	for i, item := range items {
		target.Index(i).Set(fresh(target.Type().Elem()))
		errs = append(errs, assign(target.Index(i), item, fmt.Sprintf("%s[%d]", path, i)))
	}
	return errors.Join(errs...)
}

func assignScalar(target reflect.Value, value any) (err error) {
	var text string
	switch value := value.(type) {
	case string:
		if text, err = Substitute(value); err != nil {
			return err
		}
	case float64:
		if math.Abs(value) >= 1<<53 && !math.IsInf(value, 0) {
			return errors.New("has more digits than a number holds; put it in quotes")
		}
		text = strconv.FormatFloat(value, 'f', -1, 64)
	case Tree, []any:
		return errors.New("must be a single value, not a block or a list")
	default:
		text = fmt.Sprint(value)
	}
	switch trimmed := strings.TrimSpace(text); {
	case target.Kind() == reflect.Bool:
		b, err := strconv.ParseBool(strings.ToLower(trimmed))
		if err != nil {
			return errors.New("must be true or false")
		}
		target.SetBool(b)
	case target.CanInt():
		// 40 bits hold 17 years of milliseconds, and overflow no time.Duration.
		n, err := strconv.ParseInt(trimmed, 10, min(40, target.Type().Bits()))
		if err != nil {
			return errors.New("must be a whole number of at most 11 digits")
		}
		target.SetInt(n)
	case target.CanFloat():
		f, err := strconv.ParseFloat(trimmed, 64)
		if err != nil || math.IsNaN(f) || math.IsInf(f, 0) {
			return errors.New("must be a number")
		}
		target.SetFloat(f)
	default:
		if _, isBool := value.(bool); isBool {
			return errors.New("must be text in quotes")
		}
		target.SetString(trimmed)
	}
	return nil
}

var reference = regexp.MustCompile(`\$?\$\{[A-Z_][A-Z0-9_]*\}`)

// Substitute replaces each ${NAME} with that variable, as OpenClaw does in its
// file. $${NAME} stands for itself.
func Substitute(text string) (_ string, err error) {
	text = reference.ReplaceAllStringFunc(text, func(ref string) string {
		if strings.HasPrefix(ref, "$$") {
			return ref[1:]
		}
		value := os.Getenv(ref[2 : len(ref)-1])
		if value == "" {
			err = fmt.Errorf("uses %s, which is not set", ref)
		}
		return value
	})
	return text, err
}
