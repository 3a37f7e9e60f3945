package fleet

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/reachylink/reachy-link/protocol"
	"github.com/reachylink/reachy-link/relay/agent"
)

// MaxResultBytes is the limit on what a model is shown of a result, picture aside.
const MaxResultBytes = 16 << 10

// pictureTypes are those that models take. A picture's type is read from its
// bytes, since it ends up in a data URL.
var pictureTypes = []string{"image/jpeg", "image/png", "image/webp", "image/gif"}

// readResult reads a robot's result, which may be any object.
func readResult(object json.RawMessage) agent.Result {
	// Each field takes a comma, and a picture has none. A map of them all could take a hundred megabytes.
	whole := bytes.Count(object, []byte(",")) <= MaxResultBytes
	fields, err := readFields(object, whole)
	if err != nil {
		return agent.Refusal(fmt.Errorf("the robot's result is not an object: %w", err))
	}
	is := func(key, value string) bool { return bytes.EqualFold(fields[key], []byte(value)) }
	result := agent.Result{Failed: is("status", `"error"`) || is("ok", "false") || is("success", "false")}

	if protocol.IsObject(fields["image"]) {
		result.Image = readPicture(fields["image"])
		fields["image"] = json.RawMessage(`"attached"`)
		if result.Image == nil {
			fields["image"] = json.RawMessage(`"unreadable: it is not a base64 JPEG, PNG, WebP or GIF"`)
		}
	}
	if result.Text = encode(fields); !whole {
		result.Text = string(object)
	}
	if len(result.Text) > MaxResultBytes {
		result.Text = encode(map[string]any{
			"failed":  result.Failed,
			"message": fmt.Sprintf("the result has %d bytes, over the limit of %d", len(result.Text), MaxResultBytes),
			"start":   result.Text[:MaxResultBytes/8],
		})
	}
	return result
}

// readFields returns all the fields, or else only those that mean something to the relay.
func readFields(object json.RawMessage, all bool) (fields map[string]json.RawMessage, err error) {
	if all {
		err = json.Unmarshal(object, &fields)
		return fields, err
	}
	var known struct{ Status, OK, Success, Image json.RawMessage }
	err = json.Unmarshal(object, &known)
	return map[string]json.RawMessage{"status": known.Status, "ok": known.OK, "success": known.Success, "image": known.Image}, err
}

func readPicture(object json.RawMessage) *protocol.Image {
	var picture protocol.Image
	err := json.Unmarshal(object, &picture)
	if picture.MIMEType = http.DetectContentType(picture.Data); err != nil || !slices.Contains(pictureTypes, picture.MIMEType) {
		return nil
	}
	return &picture
}

// unconfirmed is the result of a command that may or may not have run.
func unconfirmed(why string) agent.Result {
	return agent.Result{Text: encode(protocol.Outcome{Status: protocol.StatusUnconfirmed, Message: "sent, unconfirmed: " + why})}
}

// encode is for values made of strings and parsed JSON, which cannot fail. Parsed JSON keeps bytes that are not UTF-8.
func encode(v any) string {
	text, _ := json.Marshal(v)
	return strings.ToValidUTF8(string(text), "\ufffd")
}
