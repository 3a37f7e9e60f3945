package voice

import (
	"slices"
	"testing"
)

func TestAnEndlessReplyIsCutShort(t *testing.T) {
	var r reply
	if r.add(slices.Repeat([]string{"Again."}, maxParts+1)); len(r.parts) != maxParts || !r.cut || r.failed {
		t.Errorf("it holds %d phrases; cut: %v, failed: %v", len(r.parts), r.cut, r.failed)
	}
}
