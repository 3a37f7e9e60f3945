package rtc

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/pion/rtcp"
	"github.com/pion/rtp"
	"github.com/pion/webrtc/v4"

	"github.com/reachylink/reachy-link/internal/backoff"
	"github.com/reachylink/reachy-link/internal/nudge"
)

const (
	// rewindPause is the least time between two rewinds, which would add to the load of a full link.
	rewindPause = time.Second
	// A peer that is behind gets a burst of packets after each catchUpPause.
	catchUpPause, burst = 2 * time.Millisecond, 24
)

// A VideoOut sends a Reel to one peer.
type VideoOut struct {
	track  *webrtc.TrackLocalStaticRTP
	sender *webrtc.RTPSender
	lost   chan struct{} // the peer cannot decode what follows
}

// AddVideo adds a video track to a connection that is being made.
func AddVideo(pc *webrtc.PeerConnection) (*VideoOut, error) {
	track, err := webrtc.NewTrackLocalStaticRTP(h264, "camera", "camera")
	if err != nil {
		return nil, err
	}
	sender, err := pc.AddTrack(track)
	if err != nil {
		return nil, err
	}
	v := &VideoOut{track, sender, make(chan struct{}, 1)}
	go v.hearComplaints()
	return v, nil
}

// hearComplaints ends with the connection. Reading is also what answers requests for single packets.
func (v *VideoOut) hearComplaints() {
	for buffer := make([]byte, 1500); ; {
		n, _, err := v.sender.Read(buffer)
		if err != nil {
			return
		}
		packets, _ := rtcp.Unmarshal(buffer[:n]) // a malformed one asks for nothing
		for _, packet := range packets {
			if _, ok := packet.(*rtcp.PictureLossIndication); ok {
				nudge.Send(v.lost)
			}
		}
	}
}

// Play sends the reel from its key frame until ctx ends, and goes back there when the peer has
// lost its place. Frames are stamped as they are sent, so the peer hurries through old ones.
func (v *VideoOut) Play(ctx context.Context, reel *Reel) {
	packet := rtp.Packet{Header: rtp.Header{Version: 2, SequenceNumber: rand.N[uint16](1 << 15)}}
	for _, extension := range v.sender.GetParameters().HeaderExtensions {
		if extension.URI == playoutDelay {
			_ = packet.SetExtension(uint8(extension.ID), []byte{0, 0, 0}) // without it the peer buffers more
		}
	}
	var (
		place          cursor
		start, rewound = time.Now(), time.Time{}
		stamp          time.Duration
		unpaused       int
	)
	for ctx.Err() == nil {
		frame, more, wait := reel.read(&place)
		if frame == nil {
			select {
			case <-wait:
			case <-ctx.Done():
			case <-v.lost:
				if time.Since(rewound) > rewindPause {
					place, rewound = cursor{}, time.Now()
				}
			}
			unpaused = 0
			continue
		}
		stamp = max(time.Since(start), stamp+time.Millisecond)
		packet.Timestamp = uint32(stamp.Microseconds() * 9 / 100)
		for i, payload := range frame {
			packet.SequenceNumber++
			packet.Payload, packet.Marker = payload, i == len(frame)-1
			_ = v.track.WriteRTP(&packet) // as good as lost on the way
			if unpaused++; more && unpaused%burst == 0 {
				_ = backoff.Sleep(ctx, catchUpPause)
			}
		}
	}
}
