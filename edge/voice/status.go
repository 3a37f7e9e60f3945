package voice

import (
	"slices"
)

// A Status says how the voice works and what is wrong with it.
type Status struct {
	Summary string
	Faults  []string
	// Deaf says why a robot that may listen cannot.
	Deaf string
	// Answering says that an answer is awaited or being spoken.
	Answering bool
}

// faults holds how each engine's last call failed.
type faults struct {
	transcription, synthesis error
	// failing names what has been logged, since one fault can have many wordings.
	failing []string
}

// Status is up to a tenth of a second old.
func (v *Voice) Status() Status { return *v.status.Load() }

func (v *Voice) deafness() string {
	switch microphone := v.config.Microphone.Err(); {
	case v.engines.Forbidden:
	case v.engines.Transcriber == nil:
		return "it has no speech recognition"
	case microphone != nil:
		return "microphone: " + microphone.Error()
	case v.faults.transcription != nil:
		return "speech recognition: " + v.faults.transcription.Error()
	}
	return ""
}

func (v *Voice) publishStatus() {
	status := Status{Summary: v.engines.String(), Deaf: v.deafness(), Answering: v.asked != nil || v.current != nil && !v.current.pushed}
	if v.engines.Transcriber != nil && v.engines.Synthesizer != nil {
		switch {
		case !v.ear.halfDuplex():
			status.Summary += "; full duplex"
		case v.config.EchoCancelled:
			status.Summary += "; half duplex, since it heard its own voice"
		default:
			status.Summary += "; half duplex, since there is no echo cancellation"
		}
	}
	var failing []string
	for _, part := range []struct {
		name string
		err  error
	}{
		{"microphone", v.config.Microphone.Err()},
		{"speaker", v.config.Speaker.Err()},
		{"speech recognition", v.faults.transcription},
		{"speech synthesis", v.faults.synthesis},
	} {
		switch logged := slices.Contains(v.faults.failing, part.name); {
		case part.err != nil:
			failing, status.Faults = append(failing, part.name), append(status.Faults, part.name+": "+part.err.Error())
			if !logged {
				v.config.Log.Warn("Trouble with the "+part.name, "why", part.err)
			}
		case logged:
			v.config.Log.Info("No more trouble with the " + part.name)
		}
	}
	v.faults.failing = failing
	if status.Summary != v.status.Swap(&status).Summary {
		v.config.Log.Info("Voice " + status.Summary)
	}
}
