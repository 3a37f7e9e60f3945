package voice

import (
	"slices"
	"testing"
)

func TestAnEndlessReplyIsCutShort(t *testing.T) {
	var r reply
	if r.add(slices.Repeat([]string{"Again."}, maxParts+1)); len(r.parts) != maxParts || !r.failed {
		t.Errorf("it holds %d phrases; failed: %v", len(r.parts), r.failed)
	}
}
