package rules

import "github.com/reachylink/reachy-link/hw"

// Traces hold, for each thing that a visitor has changed through the agent, what it was before.
// They are stored, since the changes themselves outlast a restart.
type Traces struct {
	Muted     *bool       `json:"muted,omitempty"`
	Following *bool       `json:"following,omitempty"`
	Volume    *hw.Percent `json:"volume,omitempty"`
}

// Traces returns those that are left. There are none unless the rules forget visitors.
func (b *Book) Traces() Traces {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.page.Traces
}

// Trace changes the traces, and saves the book.
func (b *Book) Trace(change func(*Traces)) {
	b.mu.Lock()
	before := b.page.Traces
	if b.page.Rules.ForgetVisitors {
		change(&b.page.Traces)
	}
	changed := b.page.Traces != before
	b.mu.Unlock()
	if changed {
		b.Save()
	}
}
