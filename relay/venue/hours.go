package venue

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/reachylink/reachy-link/protocol"
)

var (
	dash      = regexp.MustCompile(`\s*[-–—]\s*`)
	timeRange = regexp.MustCompile(`^((?:[01]?\d|2[0-3]):[0-5]\d)-((?:[01]?\d|2[0-3]):[0-5]\d|24:00)$`)
)

func hours(key string, text *string) error {
	*text = strings.ReplaceAll(*text, "\n", "; ")
	if err := line(key, text); err != nil {
		return err
	}
	if _, err := readHours(*text); err != nil {
		return fmt.Errorf(`%s: %w; write hours as in "tue-fri 9:00-12:30, 14:00-18:00; sat, sun 10:00-16:00"`, key, err)
	}
	return nil
}

// readHours reads parts with semicolons between, each of days and then times. Times with no days are every day's.
func readHours(text string) (spans []protocol.Span, err error) {
	for part := range strings.SplitSeq(dash.ReplaceAllString(strings.ToLower(text), "-"), ";") {
		var days []string
		timed := false
		for word := range strings.FieldsSeq(strings.ReplaceAll(part, ",", " ")) {
			if times := timeRange.FindStringSubmatch(word); times != nil {
				if strings.TrimPrefix(times[1], "0") == strings.TrimPrefix(times[2], "0") {
					return nil, fmt.Errorf("%q could be no time or all of it, which is 0:00-24:00", word)
				}
				spans, timed = append(spans, protocol.Span{Days: days, From: times[1], To: times[2]}), true
				continue
			}
			more := readDays(word)
			if more == nil {
				return nil, fmt.Errorf("%.32q is neither days nor times on the 24-hour clock", word)
			}
			if timed {
				days, timed = nil, false
			}
			if days = append(days, more...); len(days) > 7 {
				return nil, errors.New("a day is named twice")
			}
		}
		if days != nil && !timed {
			return nil, fmt.Errorf("%s has no times after it", days[len(days)-1])
		}
	}
	if len(spans) > protocol.MaxSpans {
		return nil, fmt.Errorf("there are %d spans of time, and the limit is %d", len(spans), protocol.MaxSpans)
	}
	return spans, nil
}

// readDays reads "sat" or "fri-mon". It returns nil for anything else.
func readDays(word string) (days []string) {
	from, to, isRange := strings.Cut(word, "-")
	if !isRange {
		to = from
	}
	first, knowsFirst := protocol.Weekday(from)
	last, knowsLast := protocol.Weekday(to)
	if !knowsFirst || !knowsLast {
		return nil
	}
	for i := range (last-first+7)%7 + 1 {
		days = append(days, strings.ToLower(((first + i) % time.Weekday(7)).String()[:3]))
	}
	return days
}
