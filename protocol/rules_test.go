package protocol

import (
	"reflect"
	"strings"
	"testing"
	"time"
)

func rulesOf(t testing.TB, fields string) Rules {
	t.Helper()
	frame, err := DecodeFromRelay([]byte(`{"type":"rules",` + fields + `}`))
	if err != nil {
		t.Fatal(err)
	}
	return frame.(Rules)
}

func TestRulesAreTakenAsPeopleTypeThem(t *testing.T) {
	got, err := rulesOf(t, `"listen":"Wake word","sensitivity":"LOW","greeting":" Hello,\r\n you ","actions":[" Reachy_Dance"]`).Checked()
	want := Rules{Listen: ListenWakeWord, Sensitivity: SensitivityLow, Greeting: "Hello, you", Actions: []string{"dance"}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

var badRules = map[string]string{
	`"listen":"always"`:        `listen is "always"`,
	`"sensitivity":"11"`:       "sensitivity is",
	`"wakeWord":"?!"`:          "wakeWord has no words",
	`"greeting":"hi\u001b[2J"`: "greeting must be plain text",
	`"followUpMs":-1`:          "followUpMs must be from 0",
	`"leaveAfterMs":20`:        "leaveAfterMs must be from 3000",
	`"maxVolume":101`:          "maxVolume must be from 0 to 100",
	`"voice":"../a.onnx"`:      "voice is",
	`"voice":"--help"`:         "voice is",
	`"actions":["*"]`:          `actions has "*"`,

	`"quietHours":{"spans":[{"from":"18:00","to":"9:00"}]}`:                          `quietHours.zone is ""`,
	`"quietHours":{"zone":"Local"}`:                                                  `quietHours.zone is "Local"`,
	`"quietHours":{"zone":"UTC","spans":[{"from":"6pm","to":"9:00"}]}`:               "quietHours.spans[0].from is",
	`"quietHours":{"zone":"UTC","spans":[{"days":["s"],"from":"1:00","to":"9:00"}]}`: "quietHours.spans[0].days has",
}

func TestBadRulesNameTheField(t *testing.T) {
	for fields, want := range badRules {
		if _, err := rulesOf(t, fields).Checked(); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s gave %v, want %s", fields, err, want)
		}
	}
}

func TestAnEmptyListOfActionsIsNotAllOfThem(t *testing.T) {
	checked, _ := Rules{Actions: []string{}}.Checked()
	frame, _ := DecodeFromRelay(Encode(checked))
	if none := frame.(Rules); none.Allows("dance") || !none.Allows("stop_moving") || !(Rules{}).Allows("dance") {
		t.Errorf("it came back as %#v", none)
	}
}

func TestHoursFollowTheWallClock(t *testing.T) {
	w, err := Hours{"Europe/Paris", []Span{{[]string{"Saturday"}, "22:00", "9:00"}, {[]string{"mon"}, "00:00", "24:00"}}}.Week()
	if err != nil {
		t.Fatal(err)
	}
	for at, want := range map[string]bool{ // the clocks go forward in the night of Saturday the 27th
		"2027-03-27T20:59:59Z": false, "2027-03-27T21:00:00Z": true,
		"2027-03-28T06:59:59Z": true, "2027-03-28T07:00:00Z": false,
		"2027-03-28T21:59:00Z": false, "2027-03-28T22:00:00Z": true,
		"2027-03-29T21:59:00Z": true, "2027-03-29T22:00:00Z": false,
	} {
		if when, _ := time.Parse(time.RFC3339, at); w.Contains(when) != want {
			t.Errorf("Contains(%s) = %v", at, !want)
		}
	}
}

func FuzzCheckedRulesStayTheSame(f *testing.F) {
	for fields := range badRules {
		f.Add(fields)
	}
	f.Add(`"listen":"TAP","actions":["reachy_dance"],"quietHours":{"zone":"Asia/Tokyo","spans":[{"from":"18:00","to":"9:00"}]}`)
	f.Fuzz(func(t *testing.T, fields string) {
		frame, _ := DecodeFromRelay([]byte(`{"type":"rules",` + fields + `}`))
		rules, _ := frame.(Rules)
		if once, err := rules.Checked(); err == nil {
			if twice, err := once.Checked(); err != nil || !reflect.DeepEqual(once, twice) {
				t.Errorf("%+v became %+v, %v", once, twice, err)
			}
		}
	})
}
