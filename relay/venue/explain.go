package venue

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"
	"time"
)

// Silence is how long without a turn ends a visit, for a client that does not say when visitors leave.
const Silence = 2 * time.Minute

// A Row is one key's value, and why it is so.
type Row struct {
	Key    string `json:"key"`
	Value  any    `json:"value" jsonschema:"A secret that is set reads [hidden]."`
	From   Source `json:"from"`
	Caveat string `json:"caveat,omitempty" jsonschema:"How this robot falls short of the value."`
}

// inPart says what the relay can do alone about a key that it shares with the robot.
var inPart = map[string]string{
	"forgetVisitors": "This client does not say when a visitor leaves, so the conversation is cleared after two minutes of silence.",
	"transcripts":    "This client takes no rules. The relay stores nothing, but the client may keep pictures of its own.",
	"actions":        "This client takes no rules. The relay holds the agent and MCP to this, but not operators or the client itself.",
}

// Explain returns every key. For a robot that does not take rules, it marks those that it is asked to keep.
func (r *Resolved) Explain(takesRules bool) []Row {
	values, usual := r.values(), builtIn().values()
	values["webhook"] = r.Webhook.String()
	rows := make([]Row, len(keys))
	for i, k := range keys {
		rows[i] = Row{Key: k.name, Value: values[k.name], From: cmp.Or(r.sources[k.name], Source{In: BuiltIn})}
		switch {
		case k.name == "remindersAndTasks" && r.RemindersAndTasks && !r.takesErrands():
			rows[i].Caveat = "Off while the robot forgets visitors or keeps no transcripts, since a reminder or a task is stored and told later."
		case takesRules || reflect.DeepEqual(values[k.name], usual[k.name]):
		case k.needsRules:
			rows[i].Caveat = "Not enforced: this client takes no rules. A current reachy-edge does."
		default:
			rows[i].Caveat = inPart[k.name]
		}
	}
	return rows
}

// Summary is for the audit log. It has switches and numbers, and of a text only that it was set.
func (v Values) Summary() string {
	parts := v.Keys()
	for i, name := range parts {
		switch value := v[name].(type) {
		case nil:
			parts[i] += " taken away"
		case bool, float64:
			parts[i] += fmt.Sprint("=", value)
		}
	}
	return strings.Join(parts, ", ")
}
