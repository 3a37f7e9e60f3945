package rtc

import (
	"time"

	"github.com/pion/rtcp"
	"github.com/pion/rtp"
	"github.com/pion/webrtc/v4"
	"golang.org/x/time/rate"
)

// gapPatience is how long a lost packet is waited for: several round trips.
const gapPatience = 600 * time.Millisecond

// ReceiveVideo gives take a track's frames until the connection ends. They are whole and in
// order, and after a loss that could not be repaired they go on from a key frame. If take
// lacks the key frame, the sender is asked to go back to it.
func ReceiveVideo(pc *webrtc.PeerConnection, track *webrtc.TrackRemote, take func(Frame) (keyed bool)) {
	keyed, complaint := true, rate.Sometimes{Interval: gapPatience}
	a := assembler{take: func(frame Frame) { keyed = take(frame) }}
	for {
		packet, _, err := track.ReadRTP()
		if err != nil {
			return
		}
		if a.add(packet, time.Now()); !a.inStep || !keyed {
			complaint.Do(func() { _ = pc.WriteRTCP([]rtcp.Packet{&rtcp.PictureLossIndication{MediaSSRC: uint32(track.SSRC())}}) })
		}
	}
}

// An assembler puts packets back into frames.
type assembler struct {
	take func(Frame)

	inStep bool   // every packet since a key frame has come
	next   uint16 // the sequence number that is due
	early  map[uint16]*rtp.Packet
	gapAt  time.Time // since when next has been missed
	frame  Frame
	bytes  int
}

func (a *assembler) add(packet *rtp.Packet, now time.Time) {
	ahead := int16(packet.SequenceNumber - a.next)
	switch {
	case startsKey(packet.Payload) && (!a.inStep || ahead > 0):
		// Nothing before a key frame is worth waiting for.
		a.inStep, a.next, a.frame, a.bytes = true, packet.SequenceNumber, nil, 0
		for number := range a.early {
			if int16(number-a.next) < 0 {
				delete(a.early, number)
			}
		}
	case a.inStep && ahead < 0:
		return
	case a.inStep && len(a.early) > 0 && now.Sub(a.gapAt) > gapPatience:
		a.inStep = false
	}
	if a.early == nil || len(a.early) >= history {
		a.inStep, a.early = a.inStep && a.early == nil, map[uint16]*rtp.Packet{}
	}
	if len(a.early) == 0 {
		a.gapAt = now
	}
	a.early[packet.SequenceNumber] = packet
	for a.inStep && a.early[a.next] != nil {
		packet := a.early[a.next]
		delete(a.early, a.next)
		a.next, a.gapAt = a.next+1, now
		a.append(packet)
	}
}

func (a *assembler) append(packet *rtp.Packet) {
	if len(packet.Payload) == 0 { // padding
		return
	}
	a.frame, a.bytes = append(a.frame, packet.Payload), a.bytes+Frame{packet.Payload}.weight()
	switch {
	case a.bytes > MaxReelBytes:
		a.inStep, a.frame, a.bytes = false, nil, 0
	case packet.Marker:
		a.take(a.frame)
		a.frame, a.bytes = nil, 0
	}
}
