package media

import (
	"bytes"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pion/rtp"

	"github.com/reachylink/reachy-link/internal/nudge"
	"github.com/reachylink/reachy-link/internal/rtc"
	"github.com/reachylink/reachy-link/protocol"
	"github.com/reachylink/reachy-link/relay/fleet"
)

const (
	// remindEvery is how often the robot is told again what is wanted, since it forgets at each drop.
	remindEvery = 500 * time.Millisecond
	// videoPatience is how long a new viewer waits for WebRTC before it is sent pictures.
	videoPatience = 1500 * time.Millisecond
)

// A room is one robot and its viewers.
type room struct {
	hub    *Hub
	source Source
	uplink *leg
	reel   rtc.Reel
	offers chan protocol.MediaOffer
	wake   chan struct{}
	talker atomic.Pointer[Viewer]

	mu      sync.Mutex // taken before the robot's
	viewers []*Viewer  // replaced, never changed
	closed  bool
	state   protocol.MediaState
	want    protocol.MediaWant
	asked   time.Time
	partial []byte // of a picture
	picture []byte // the latest, while they are coming
}

func openRoom(hub *Hub, source Source) *room {
	r := &room{hub: hub, source: source, offers: make(chan protocol.MediaOffer, 1), wake: make(chan struct{}, 1)}
	r.uplink = newLeg(hub.port, r.changed)
	go r.run()
	return r
}

func (r *room) changed() { nudge.Send(r.wake) }

func (r *room) audience() []*Viewer {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.viewers
}

func (r *room) admit(operator string, sink Sink) *Viewer {
	v := &Viewer{room: r, operator: operator, sink: sink, leg: newLeg(r.hub.port, r.changed), joined: time.Now()}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.viewers = append(slices.Clone(r.viewers), v)
	r.changed()
	return v
}

// dismiss reports whether that was the last viewer. If so the robot has been told, before any new room can ask.
func (r *room) dismiss(v *Viewer) (empty bool) {
	robot, _ := r.robot()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.viewers = slices.DeleteFunc(slices.Clone(r.viewers), func(other *Viewer) bool { return other == v })
	if r.closed = len(r.viewers) == 0; r.closed && robot != nil {
		robot.Send(protocol.MediaWant{})
	}
	r.changed()
	return r.closed
}

// robot returns the robot's connection if it can stream, and else why not.
func (r *room) robot() (*fleet.Robot, string) {
	switch robot, err := r.source.Robot(); {
	case err != nil:
		return nil, err.Error()
	case !robot.Has(protocol.FeatureMedia):
		return nil, "this client does not stream its camera or microphone"
	default:
		return robot, ""
	}
}

func (r *room) run() {
	tick := time.NewTicker(remindEvery / 2)
	defer tick.Stop()
	for r.review() {
		select {
		case offer := <-r.offers:
			r.answer(offer)
		case <-r.wake:
		case <-tick.C:
		}
	}
}

func (r *room) answer(offer protocol.MediaOffer) {
	r.reel.Clear()
	answer, err := r.uplink.connect(offer.SDP, ends{see: r.keep, hear: r.spread})
	if err != nil {
		r.hub.log.Debug("Refused a robot's WebRTC", "robot", r.source.Name(), "why", err)
	} else if robot, _ := r.robot(); robot != nil {
		answer.Attempt = offer.Attempt
		robot.Send(answer)
	}
}

func (r *room) keep(frame rtc.Frame) (keyed bool) {
	r.hub.received.Add(uint64(frame.Size()))
	return r.reel.Add(frame)
}

func (r *room) spread(packet *rtp.Packet) {
	r.hub.received.Add(uint64(len(packet.Payload)))
	for _, v := range r.audience() {
		if v.listening.Load() {
			v.leg.play(packet)
		}
	}
}

// review works out what each viewer gets and what that needs of the robot, and tells them.
// It returns false once the room has closed.
func (r *room) review() bool {
	robot, absent := r.robot()
	uplink, _ := r.uplink.network()
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return false
	}
	if robot == nil {
		r.state = protocol.MediaState{NoCamera: absent, NoMicrophone: absent, NoSpeaker: absent}
	}
	talker := r.talker.Load()
	want := protocol.MediaWant{WebRTC: r.hub.port != nil, Talk: talker != nil}
	for _, v := range r.viewers {
		downlink, decodes := v.leg.network()
		status := Status{MediaState: r.state, Picture: Pictures, WebRTC: want.WebRTC, RobotPath: uplink, ViewerPath: downlink, Viewers: len(r.viewers)}
		joined, hopeful := decodes && uplink != "", want.WebRTC && time.Since(v.joined) < videoPatience
		switch {
		case r.state.NoVideo != "":
		case joined:
			status.Picture = Video
		case hopeful:
			status.Picture = Connecting
		}
		if talker != nil {
			status.Talker = talker.operator
		}
		status.Listening, status.Talking = v.listening.Load(), v == talker
		want.Video = want.Video || joined || hopeful
		want.Pictures = want.Pictures || status.Picture == Pictures
		want.Listen = want.Listen || status.Listening && uplink != "" && downlink != ""
		v.tell(status)
	}
	// Nobody is to be shown what the camera saw before a pause.
	if !want.Video || uplink == "" || r.state.NoCamera != "" || r.state.NoVideo != "" {
		r.reel.Clear()
	}
	if !want.Pictures || r.state.NoCamera != "" {
		r.picture = nil
	}
	r.showPicture()
	if robot != nil && (want != r.want || time.Since(r.asked) >= remindEvery) {
		r.want, r.asked = want, time.Now()
		robot.Send(want)
	}
	return true
}

func (r *room) receive(frame protocol.Extension) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch frame := frame.(type) {
	case protocol.MediaOffer:
		select {
		case <-r.offers: // which this one replaces
		default:
		}
		r.offers <- frame
	case protocol.MediaState:
		for _, reason := range []*string{&frame.NoCamera, &frame.NoVideo, &frame.NoMicrophone, &frame.NoSpeaker} {
			*reason = fmt.Sprintf("%.500s", *reason)
		}
		if frame != r.state {
			r.state = frame
			r.changed()
		}
	case protocol.PicturePart:
		r.hub.received.Add(uint64(len(frame.Data)))
		r.gather(frame)
	}
}

// gather drops a picture that is too large, lacks a part, or is no JPEG.
func (r *room) gather(part protocol.PicturePart) {
	if part.Offset != len(r.partial) || part.Offset+len(part.Data) > protocol.MaxPictureBytes {
		if r.partial = nil; part.Offset != 0 || len(part.Data) > protocol.MaxPictureBytes {
			return
		}
	}
	if r.partial = append(r.partial, part.Data...); !part.Last {
		return
	}
	if bytes.HasPrefix(r.partial, []byte{0xff, 0xd8}) {
		r.picture = r.partial
		r.showPicture()
	}
	r.partial = nil
}

// showPicture sends the latest picture to those who need it and have taken their last. The caller holds mu.
func (r *room) showPicture() {
	for _, v := range r.viewers {
		if r.picture == nil || v.status.Picture != Pictures || v.shown == &r.picture[0] || !v.busy.CompareAndSwap(false, true) {
			continue
		}
		v.shown = &r.picture[0]
		_ = v.sink.SendBinary(r.picture) // a failure ends the viewer
		v.sink.Confirm(func() { v.busy.Store(false) })
	}
}
