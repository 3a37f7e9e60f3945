package limits_test

import (
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"github.com/pion/rtp"
	"github.com/pion/stun/v4"
	"github.com/pion/webrtc/v4"

	"github.com/reachylink/reachy-link/e2e/rig"
	"github.com/reachylink/reachy-link/internal/rtc"
	"github.com/reachylink/reachy-link/protocol"
)

var mediaLimits = []limit{
	{"a viewer's frame", frameOver(operator("media"), 64*kib), "close 1009"},
	{"a viewer's frames a second", floods(operator("media"), protocol.Release{}, "close"), "close 1008"},
	{"an offer", sends(operator("media"), `{"offer":{"sdp":"`+text(32*kib+1)+`"}}`), "32768 bytes"},
	{"offers a second", offersOften, "one a second"},
	{"a picture", showsAGiant, "a picture of 1048576 bytes"},
	{"a frame of video", apart(filmsAGiant), "kept only the small frame"},
	{"video kept for a new viewer", apart(filmsInCrumbs), "the video goes on"},
	{"packets for no session", namesNoSession, "all were closed"},
}

func mediaPort(w *world) string { return rig.Loopback(w.relay.MediaPort) }

func offersOften(t *testing.T, w *world) string {
	conn := operator("media")(t, w)
	return again(30, "too many", func(int) string {
		rig.Check(t, conn.WriteMessage(websocket.TextMessage, []byte(`{"offer":{"sdp":""}}`)))
		return until(conn, "error")
	})
}

// watched returns a robot that streams, and its viewer.
func watched(t *testing.T, w *world) (*rig.Robot, *websocket.Conn) {
	r := rig.Dial(t, w.relay.URL)
	r.Send(protocol.Hello{SessionID: "watched", Features: []protocol.Feature{protocol.FeatureMedia}})
	rig.Await[protocol.Welcome](r)
	viewer := w.watch(t, "watched", "media")
	rig.Await[protocol.MediaWant](r)
	return r, viewer
}

// showsAGiant sends a picture that is too large and then one that fits, and returns which the viewer gets first.
func showsAGiant(t *testing.T, w *world) string {
	r, viewer := watched(t, w)
	until(viewer, `"pictures"`)
	for i := range 9 {
		r.Send(protocol.PicturePart{Offset: i * mib / 8, Data: jpeg(mib / 8), Last: i == 8})
	}
	r.Send(protocol.PicturePart{Data: jpeg(mib), Last: true})
	return fmt.Sprintf("a picture of %d bytes", len(until(viewer, "\xff\xd8")))
}

// The types of H.264's units that start a key frame, and any other.
const key, delta = 7, 1

// camera connects a robot's video over TCP, which loses no packet, and returns the way to send a frame.
func camera(t *testing.T, r *rig.Robot) func(unit byte, packets, bytes int) {
	var settings webrtc.SettingEngine
	settings.SetIPFilter(net.IP.IsLoopback)
	api, err := rtc.NewAPI(settings)
	rig.Check(t, err)
	pc, err := api.NewPeerConnection(webrtc.Configuration{})
	rig.Check(t, err)
	t.Cleanup(func() { _ = pc.Close() })
	track, err := webrtc.NewTrackLocalStaticRTP(webrtc.RTPCodecCapability{MimeType: webrtc.MimeTypeH264}, "camera", "camera")
	rig.Check(t, err)
	_, err = pc.AddTrack(track)
	rig.Check(t, err)
	offer, err := pc.CreateOffer(nil)
	rig.Check(t, err)
	rig.Check(t, pc.SetLocalDescription(offer))
	r.Send(protocol.MediaOffer{SDP: offer.SDP})
	answer := rig.Await[protocol.MediaAnswer](r)
	withoutUDP := regexp.MustCompile(`a=candidate:.*\n`).ReplaceAllString(answer.SDP, "")
	rig.Check(t, pc.SetRemoteDescription(webrtc.SessionDescription{Type: webrtc.SDPTypeAnswer, SDP: withoutUDP}))
	for _, candidate := range answer.Later {
		rig.Check(t, pc.AddICECandidate(webrtc.ICECandidateInit{Candidate: candidate}))
	}
	rig.Eventually(t, "WebRTC over TCP", func() bool { return rtc.Network(pc) == "tcp" })
	var number uint16
	return func(unit byte, packets, bytes int) {
		for i := 1; i <= packets; i, unit = i+1, delta {
			number++
			header := rtp.Header{Version: 2, SequenceNumber: number, Marker: i == packets}
			rig.Check(t, track.WriteRTP(&rtp.Packet{Header: header, Payload: slices.Repeat([]byte{unit}, bytes)}))
			if i*bytes%(32*kib) == 0 {
				time.Sleep(time.Millisecond) // or the queues on the way drop some
			}
		}
	}
}

func received(t *testing.T, w *world) (bytes float64) {
	_, rest, _ := strings.Cut(calls(http.MethodGet, "/metrics", "")(t, w), "\nreachy_media_received_bytes_total ")
	_, err := fmt.Sscan(rest, &bytes)
	rig.Check(t, err)
	return bytes
}

// filmsInCrumbs sends 150,000 packets of one byte after a single key frame. Each arrives in a buffer of 1,500.
func filmsInCrumbs(t *testing.T, w *world) string {
	r, _ := watched(t, w)
	film := camera(t, r)
	go until(r.Conn, "never")
	w.relay.Eventually("the key frame", func() bool { film(key, 1, 1); return received(t, w) > 0 })
	for i := range 75 {
		if i%5 == 0 { // video is kept only for viewers who have WebRTC, or have just come
			go until(w.watch(t, "watched", "media"), "never")
		}
		film(delta, 2000, 1)
		w.relay.Eventually("the frame", func() bool { return received(t, w) > float64(2000*(i+1)) })
	}
	return "the video goes on"
}

// filmsAGiant sends a key frame of 4 MiB and then small ones, and goes by the bytes that the relay has kept.
func filmsAGiant(t *testing.T, w *world) string {
	r, viewer := watched(t, w)
	go until(viewer, "never")
	film, kept := camera(t, r), func() float64 { return received(t, w) }
	w.relay.Eventually("the first frame", func() bool { film(key, 1, 1); return kept() > 0 })
	film(key, 4*kib, kib)
	w.relay.Eventually("a later frame", func() bool { film(key, 1, kib); return kept() > kib })
	if bytes := kept(); bytes >= 4*mib {
		return fmt.Sprint("kept ", bytes)
	}
	return "kept only the small frame"
}

// namesNoSession sends half a megabyte on each of many connections, after a first packet that names a session which is not there.
func namesNoSession(t *testing.T, w *world) string {
	framed := func(packet []byte) []byte {
		return append(binary.BigEndian.AppendUint16(nil, uint16(len(packet))), packet...)
	}
	rest := slices.Repeat(framed(make([]byte, 8*kib)), 60)
	var all []net.Conn
	for i := range 2 * memoryCap {
		conn := connect(t, mediaPort(w))
		first := stun.MustBuild(stun.TransactionID, stun.BindingRequest, stun.NewUsername(fmt.Sprint(i, ":peer")))
		_, _ = conn.Write(append(framed(first.Raw), rest...)) // which fails once it is closed
		all = append(all, conn)
	}
	for _, conn := range all {
		if _, err := io.Copy(io.Discard, conn); os.IsTimeout(err) {
			return "one stayed open"
		}
	}
	return "all were closed"
}
