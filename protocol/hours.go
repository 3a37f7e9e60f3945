package protocol

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // both ends must know the same zones, whatever their systems hold
)

// MaxSpans is the limit on the spans of an Hours.
const MaxSpans = 32

// Hours are times of the week, by the clock on the wall.
type Hours struct {
	// Zone is an IANA name such as "Europe/Paris". Spans need one.
	Zone  string `json:"zone,omitempty"`
	Spans []Span `json:"spans,omitempty"`
}

// A Span runs from From until To, both as in "18:30". If To is not later, it is on the next day.
type Span struct {
	// Days are those on which it starts, as in "mon" or "Monday". None means every day.
	Days []string `json:"days,omitempty"`
	From string   `json:"from"`
	To   string   `json:"to"`
}

// A Week is Hours that have been read. Its zero value contains no time.
type Week struct {
	zone  *time.Location
	spans []weekSpan
}

type weekSpan struct{ start, length time.Duration } // from the start of Sunday

const (
	day  = 24 * time.Hour
	week = 7 * day
)

// Week reads the hours. An error starts with the name of the field at fault.
func (h Hours) Week() (w Week, err error) {
	if len(h.Spans) > MaxSpans {
		return Week{}, fmt.Errorf("spans has %d entries; the limit is %d", len(h.Spans), MaxSpans)
	}
	if len(h.Spans) == 0 && h.Zone == "" {
		return Week{}, nil
	}
	// The two names that LoadLocation adds would mean another time on each machine.
	if w.zone, err = time.LoadLocation(h.Zone); err != nil || h.Zone == "" || h.Zone == "Local" {
		return Week{}, fmt.Errorf("zone is %.64q; it must be a zone such as Europe/Paris or America/New_York, with those capitals", h.Zone)
	}
	for i, span := range h.Spans {
		spans, err := span.read()
		if err != nil {
			return Week{}, fmt.Errorf("spans[%d].%w", i, err)
		}
		w.spans = append(w.spans, spans...)
	}
	return w, nil
}

func (s Span) read() (spans []weekSpan, err error) {
	from, err := timeOfDay("from", s.From)
	if err != nil {
		return nil, err
	}
	to, err := timeOfDay("to", s.To)
	if err != nil {
		return nil, err
	}
	if from == day {
		return nil, errors.New(`from is "24:00"; a day starts at "00:00"`)
	} else if to <= from {
		to += day
	}
	var days []time.Weekday
	for _, name := range s.Days {
		d, known := Weekday(name)
		if !known {
			return nil, fmt.Errorf("days has %.32q; a day is mon, tue, wed, thu, fri, sat or sun", name)
		}
		days = append(days, d)
	}
	for d := range time.Weekday(7) {
		if len(days) == 0 || slices.Contains(days, d) {
			spans = append(spans, weekSpan{time.Duration(d)*day + from, to - from})
		}
	}
	return spans, nil
}

func timeOfDay(field, text string) (time.Duration, error) {
	if text = strings.TrimSpace(text); text == "24:00" {
		return day, nil
	}
	t, err := time.Parse("15:04", text)
	if err != nil {
		return 0, fmt.Errorf(`%s is %.32q; it must be a time on the 24-hour clock, such as "18:30"`, field, text)
	}
	return sinceMidnight(t), nil
}

func sinceMidnight(t time.Time) time.Duration {
	return time.Duration(t.Hour())*time.Hour + time.Duration(t.Minute())*time.Minute
}

// Weekday reads a day's name, or its first three letters or more.
func Weekday(name string) (time.Weekday, bool) {
	name = strings.ToLower(strings.TrimSpace(name))
	for d := range time.Weekday(7) {
		if len(name) >= 3 && strings.HasPrefix(strings.ToLower(d.String()), name) {
			return d, true
		}
	}
	return 0, false
}

// Contains reports whether t is in one of the spans.
func (w Week) Contains(t time.Time) bool {
	if len(w.spans) == 0 {
		return false
	}
	t = t.In(w.zone)
	at := time.Duration(t.Weekday())*day + sinceMidnight(t)
	return slices.ContainsFunc(w.spans, func(s weekSpan) bool { return (at-s.start+week)%week < s.length })
}
